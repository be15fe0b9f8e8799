"""The answer for one recording."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Status = Literal["healthy", "fault", "anomaly", "cannot_judge"]


@dataclass(frozen=True)
class Fault:
    joint: str | None
    """None where the label is free text."""
    fault: str
    probability: float


@dataclass(frozen=True)
class Span:
    """A time during which a fault showed, in seconds from the file's first row."""

    start_s: float
    stop_s: float
    label: str
    confidence: float


@dataclass(frozen=True)
class Diagnosis:
    file: str
    status: Status
    label: str | None = None
    confidence: float | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    novelty: float | None = None
    joints: dict[str, float] | None = None
    new_conditions: list[str] = field(default_factory=list)
    reason: str | None = None
    warnings: list[str] = field(default_factory=list)
    readable: bool = True
    simulated: bool = False
    """The recording, or the model's training data, came from the simulator."""

    @property
    def abnormal_joints(self) -> list[str | None]:
        """The joints to blame. None stands for the robot as a whole, where no joint can be named."""
        if self.status not in ("fault", "anomaly"):
            return []
        named = {fault.joint for fault in self.faults if fault.joint and self.status == "fault"}
        named |= {joint for joint, distance in (self.joints or {}).items() if distance > 1}
        return [*sorted(named)] or [None]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
