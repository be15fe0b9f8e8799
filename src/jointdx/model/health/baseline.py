"""One robot's own normal: taken from training, or learned from its first recordings and after each repair."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.model.health.expectation import Offset
from jointdx.model.health.health import Health

_RECORDINGS, _SETTLED_RECORDINGS = 20, 3
# Recordings in quick succession share a load and a temperature, and tell little more than one.
_APART_S = 3600


@dataclass
class _Learning:
    count: int = 0
    last_s: float | None = None
    total: list[float] = field(default_factory=list)


class Baseline:
    """A joint that is still being learned is judged more loosely, and a recording that is abnormal even so is not
    learned from. So a robot that arrives with a plain fault is not taken for normal.
    """

    def __init__(self, health: Health, robot: str | None = None, state: dict[str, Any] | None = None) -> None:
        self._health, self._robot = health, robot or ""
        shared = not health.robots or (not robot and len(health.robots) == 1)
        self._row = 0 if shared else health.robots.index(self._robot) if self._robot in health.robots else None
        self._learning = {joint: _Learning() for joint in health.joints if self._row is None}
        for joint, own in (state or {}).items():
            # A state that another model left is of no use.
            if joint in health.joints and len(own["total"]) in (0, len(health.joints[joint].mean)):
                self._learning[joint] = _Learning(**own)

    @property
    def is_trained(self) -> bool:
        """Whether training saw every joint as it is now."""
        return not self._learning

    @property
    def warnings(self) -> list[str]:
        joints = ", ".join(joint for joint, own in self._learning.items() if own.count < _SETTLED_RECORDINGS)
        if not joints:
            return []
        cause = f"It settles after {_SETTLED_RECORDINGS} normal recordings whose times lie an hour or more apart"
        if not self._robot and self._health.robots:
            cause = "The model knows several robots, so name this one in a manifest's robot column"
        return [f"There is no baseline of its own yet for {joints}, so only a large change shows. {cause}."]

    def offset(self, joint: str) -> Offset:
        expected, own = self._health.joints[joint], self._learning.get(joint)
        if own is None:
            return Offset(expected.robot_offsets[self._row])
        variance = 1 / (1 / expected.robot_variance + own.count / expected.variance)
        return Offset(variance / expected.variance * np.array(own.total or 0.0), variance)

    def learn(self, joint: str, residuals: FloatArray, *, at_s: float) -> None:
        own = self._learning.get(joint)
        if own and own.count < _RECORDINGS and (own.last_s is None or at_s - own.last_s >= _APART_S):
            self._learning[joint] = _Learning(own.count + 1, at_s, (residuals + np.array(own.total or 0.0)).tolist())

    def restart(self, joint: str | None, *, at_s: float) -> None:
        """After a repair of one joint, or of all. Training has seen the result of one that lies before its end."""
        until = self._health.trained_until_s
        if at_s > until.get(self._robot, until.get("", -np.inf)):
            self._learning |= {name: _Learning() for name in self._health.joints if joint in (None, name)}

    def state(self) -> dict[str, Any]:
        return {joint: dict(vars(own)) for joint, own in self._learning.items()}
