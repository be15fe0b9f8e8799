"""The fitted health model, and what it reads from stretches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from jointdx.health.arm.model import ArmModel, ArmReading
from jointdx.health.offsets import SETTLED_GROUPS, FleetOffsets
from jointdx.health.signals.model import SignalModel, SignalReading
from jointdx.recording import Stretch


class Reading(NamedTuple):
    """The windows of one stretch, as far as they can be judged without knowing the robot."""

    arm: list[ArmReading]
    signals: SignalReading | None


@dataclass(frozen=True, eq=False)
class Health:
    arm: ArmModel | None
    """For the joints whose motion is logged."""
    signals: SignalModel | None
    """For the others, and for all if training had too little that was healthy."""
    robots: dict[str, int]
    """Each robot's healthy groups, in the order of the offsets. A recording that names none has an empty name."""
    trained_until_s: dict[str, float]
    """Per robot, or under an empty name, when its last healthy training recording was made."""
    unwatched: list[str]
    """The joints of which only the motion or the temperature is logged."""

    @property
    def baselines(self) -> list[str]:
        """The robots that training saw well enough to give them a baseline. Beside others, that takes a few groups."""
        return [robot for robot, groups in self.robots.items() if groups >= SETTLED_GROUPS or len(self.robots) == 1]

    @cached_property
    def offsets(self) -> dict[str, FleetOffsets]:
        """By joint. Empty if training had too little that was healthy."""
        joints = self.signals.joints if self.signals else {}
        own = {joint: FleetOffsets(e.variance, e.robot_offsets, e.robot_variance) for joint, e in joints.items()}
        return own | (self.arm.offsets if self.arm else {})

    @property
    def usual(self) -> float:
        """The median of a healthy joint's distance."""
        return max(part.usual for part in (self.arm, self.signals) if part)

    @property
    def window(self) -> int:
        """The samples that it likes to see at once."""
        return max(self.arm.sensors.window if self.arm else 0, self.signals.extractor.window if self.signals else 0)

    @property
    def cycle(self) -> int | None:
        """In samples, if it judges whole cycles."""
        return self.signals.extractor.window if self.signals and self.signals.extractor.template is not None else None

    def read(self, stretches: Sequence[Stretch], *, ignored: Sequence[str] = ()) -> list[Reading]:
        signals = self.signals.read(stretches, ignored=ignored) if self.signals else [None] * len(stretches)
        return [Reading(self.arm.read(s) if self.arm else [], own) for s, own in zip(stretches, signals, strict=True)]
