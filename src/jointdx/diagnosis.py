"""The answer for one recording."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Status = Literal["healthy", "fault", "anomaly", "cannot_judge"]
ReasonCode = Literal[
    "unreadable",
    "mismatch",
    "too_short",
    "gaps",
    "at_rest",
    "dead_channel",
    "logger_changed",
    "no_evidence",
    "inconclusive",
    "joint_changed",
    "outside_training",
    "unclear_fault",
]
# A badly damaged joint shakes its neighbours, by up to this share of its own distance.
_SPILLED_SHARE = 0.1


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
    confidence: float | None
    """None where the label is ``anomaly``."""


@dataclass(frozen=True)
class Evidence:
    """One thing that has moved out of its healthy range."""

    joint: str
    channel: str
    measure: str
    low: float | None
    high: float | None
    unit: str | None
    """Of ``low`` and ``high``: ``Hz``, ``order``, ``deg`` or ``mm`` of the travel, or ``s`` of the cycle, if any."""
    source: str | None
    """The part of the reducer whose harmonics these are."""
    value: float
    """A size over what is expected, or a level less what is expected. The healthy range is in the same terms."""
    healthy_low: float
    healthy_high: float
    text: str


@dataclass(frozen=True)
class Spectrum:
    """Band by band, how a channel differs from what is expected of it."""

    joint: str
    channel: str
    measure: str
    unit: str
    edges: list[float]
    change_db: list[float]
    healthy_db: list[float]
    """How far a healthy band strays, either way."""
    marks: dict[str, float]
    """The reducer's parts and their orders, where ``unit`` is ``order``."""


@dataclass(frozen=True)
class Friction:
    """As shares of a healthy joint's mean friction on the same motion, load and temperature."""

    change: float
    low: float
    high: float
    """Its 95% interval."""
    detectable: float
    """The least rise that this recording would have shown, 19 times in 20."""


@dataclass(frozen=True)
class Alarm:
    """A change that has lasted. Times are ISO 8601, in UTC."""

    joint: str | None
    """None where no joint can be named."""
    onset: str
    raised_at: str
    rate_per_day: float | None
    """How fast the joint's distance has grown since the onset."""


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
    evidence: list[Evidence] = field(default_factory=list)
    """For the abnormal joints, the farthest first."""
    spectra: list[Spectrum] = field(default_factory=list, repr=False)
    robot: str | None = None
    recorded_at: str | None = None
    alarms: list[Alarm] = field(default_factory=list)
    """The robot's lasting alarms, as they stood after this recording."""
    warnings: list[str] = field(default_factory=list)
    readable: bool = True
    simulated: bool = False
    """The recording, or the model's training data, came from the simulator."""
    friction: dict[str, Friction] = field(default_factory=dict)
    """For each joint where it can be measured."""
    unjudged_joints: dict[str, str] = field(default_factory=dict)
    """The joints that the status doesn't speak for, and why."""
    reason_code: ReasonCode | None = None
    """A stable word for ``reason``."""

    @property
    def abnormal_joints(self) -> list[str | None]:
        """The joints to blame. None stands for the robot as a whole, where no joint can be named."""
        if self.status not in ("fault", "anomaly"):
            return []
        named = {fault.joint for fault in self.faults if fault.joint and self.status == "fault"}
        distances = self.joints or {}
        least = max(1, _SPILLED_SHARE * max(distances.values(), default=0))
        named |= {joint for joint, distance in distances.items() if distance > least}
        return [*sorted(named)] or [None]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def cannot_judge(file: str, code: ReasonCode, why: str, **fields: Any) -> Diagnosis:
    """``why`` gives the cause and the cure, with no full stop at its end."""
    return Diagnosis(file, "cannot_judge", reason=f"{file} can't be judged: {why}.", reason_code=code, **fields)
