"""One robot's own normal: taken from training, or learned from its first recordings and after each repair."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.health.health import Health
from jointdx.health.offsets import SETTLED_GROUPS, Offset

STILL_FAULTY = 0.6
"""A repair didn't help if the joint lies nearer to its faulty state than this share of the way from its sound one."""
_RECORDINGS = 20
# Recordings in quick succession share a load and a temperature, and tell little more than one.
_APART_S = 3600


@dataclass(frozen=True)
class _Learning:
    count: int = 0
    last_s: float | None = None
    total: list[float] = field(default_factory=list)
    faulty: list[float] | None = None
    """How the joint was just before its repair, if that was abnormal and nothing normal has been seen since."""
    sound: list[float] | None = None
    """Its offset until then."""


class Baseline:
    """A joint that is still being learned is judged more loosely, and a recording that is abnormal even so is not
    learned from. So a robot that arrives with a plain fault is not taken for normal.
    """

    def __init__(self, health: Health, robot: str | None = None, state: dict[str, Any] | None = None) -> None:
        self._health, self._robot = health, robot or ""
        names = list(health.robots)
        # A model of one robot stands for any, unless both have a name.
        self._name = names[0] if len(names) == 1 and not (names[0] and robot) else self._robot
        self._learning = {joint: _Learning() for joint in health.offsets if self._name not in health.baselines}
        self._learning |= {joint: _Learning(**own) for joint, own in (state or {}).get("learning", {}).items()}
        self._abnormal: dict[str, list[float]] = dict((state or {}).get("abnormal", {}))

    @property
    def is_trained(self) -> bool:
        """Whether training saw every joint as it is now."""
        return not self._learning

    @property
    def warnings(self) -> list[str]:
        joints = ", ".join(joint for joint, own in self._learning.items() if own.count < SETTLED_GROUPS)
        if not joints:
            return []
        cause = f"It settles after {SETTLED_GROUPS} normal recordings whose times lie an hour or more apart"
        if not self._robot and len(self._health.robots) > 1:
            cause = "The model knows several robots, so name this one, with --name or in a manifest's robot column"
        return [f"There is no baseline of its own yet for {joints}, so only a large change shows. {cause}."]

    def offset(self, joint: str) -> Offset:
        expected, own, robots = self._health.offsets[joint], self._learning.get(joint), self._health.robots
        if own is None:
            # The limit already allows for how well a lone robot's baseline is known.
            variance = expected.variance / robots[self._name] if len(robots) > 1 else 0.0
            return Offset(expected.robot_offsets[list(robots).index(self._name)], variance)
        variance = 1 / (1 / expected.robot_variance + own.count / expected.variance)
        return Offset(variance / expected.variance * np.array(own.total or 0.0), variance)

    def before_repair(self, joint: str) -> tuple[Offset, Offset] | None:
        """The joint as it was when faulty and when sound, while the repair has yet to show that it helped."""
        own = self._learning.get(joint)
        if not (own and own.faulty and own.sound):
            return None
        return Offset(np.array(own.faulty), self._health.offsets[joint].variance), Offset(np.array(own.sound))

    def unrepaired(self, joint: str, measured: FloatArray) -> Offset | None:
        """Its sound offset, if these measured ones are still those of the fault that a repair was to end."""
        if not (before := self.before_repair(joint)):
            return None
        faulty, sound = (np.sum((measured - own.values) ** 2 / before[0].variance) for own in before)
        return before[1] if faulty < STILL_FAULTY**2 * sound else None

    def learn(self, joint: str, residuals: FloatArray, *, abnormal: bool, at_s: float) -> None:
        """``residuals`` is a recording's mean."""
        if abnormal:
            self._abnormal[joint] = residuals.round(4).tolist()
            return
        self._abnormal.pop(joint, None)
        own = self._learning.get(joint)
        if own and own.count < _RECORDINGS and (own.last_s is None or at_s - own.last_s >= _APART_S):
            self._learning[joint] = _Learning(own.count + 1, at_s, (residuals + np.array(own.total or 0.0)).tolist())

    def restart(self, joint: str | None, *, at_s: float) -> None:
        """After a repair of one joint, or of all. Training has seen the result of one that lies before its end."""
        until = self._health.trained_until_s
        if at_s <= until.get(self._name, -np.inf):
            return
        for name in (name for name in self._health.offsets if joint in (None, name)):
            faulty, own = self._abnormal.get(name), self._learning.get(name)
            sound = (own and own.sound) or np.ravel(self.offset(name).values).tolist()
            self._learning[name] = _Learning(faulty=faulty, sound=faulty and sound)

    def state(self) -> dict[str, Any]:
        return {
            "learning": {joint: dict(vars(own)) for joint, own in self._learning.items()},
            "abnormal": self._abnormal,
        }
