"""Everything about a model but its method's weights."""

from dataclasses import asdict, dataclass
from typing import Any

from jointdx.data.ranges import Ranges
from jointdx.model.calibration import Calibration
from jointdx.model.health.fitting import Grounds
from jointdx.model.health.health import Health
from jointdx.robot import Robot


@dataclass(frozen=True)
class Card:
    method: str | None
    """None where all of training was healthy."""
    method_version: int
    settings: dict[str, Any]
    labels: list[str]
    sample_rate: float
    ranges: Ranges
    robot: Robot
    calibration: Calibration
    health: Health
    grounds: Grounds | None
    """None without enough healthy training data."""
    held_out_accuracy: float | None
    """Balanced, per window. None if no label had data to spare, and then nothing is calibrated."""
    recordings: dict[str, int]
    """Per label, how many were learned from."""
    groups: dict[str, int]
    skipped: list[str]
    simulated: bool
    trained_at: str
    trained_with: str
    validation: dict[str, Any] | None
    """Held-out accuracy by label and group, confusions and advice. None once a fault has been added."""

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "Card":
        robot = Robot.from_dict(content["robot"], origin="Its robot file")
        parts: dict[str, Any] = {"ranges": Ranges(**content["ranges"]), "robot": robot}
        parts["calibration"] = Calibration(**content["calibration"])
        parts["health"] = Health.from_dict(content["health"])
        parts["grounds"] = content["grounds"] and Grounds(**content["grounds"])
        return cls(**content | parts)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"robot": self.robot.to_dict(), "calibration": self.calibration._asdict()}
