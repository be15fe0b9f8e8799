"""Everything about a model but its method's weights."""

from dataclasses import dataclass
from typing import Any

from jointdx.data.ranges import Ranges
from jointdx.health.fitting import Grounds
from jointdx.health.health import Health
from jointdx.model.calibration import Calibration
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
