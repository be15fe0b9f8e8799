"""What an arm carries at its flange."""

import math
from dataclasses import dataclass

from jointdx.errors import InputError
from jointdx.simulation.arms import Vector


@dataclass(frozen=True)
class Tool:
    mass_kg: float
    offset_m: Vector = (0, 0, 0)
    """From the tip of the arm to the centre of mass, with every joint at zero."""

    def __post_init__(self) -> None:
        if not 0 <= self.mass_kg < math.inf:
            raise InputError(f"The payload is {self.mass_kg} kg. Give a mass of zero or more.")
        if len(self.offset_m) != 3 or not all(map(math.isfinite, self.offset_m)):
            raise InputError(f"The tool's offset is {self.offset_m}. Give x, y and z in metres.")


TOOLS = {
    "probe": Tool(0.5, (0.1, 0, 0)),
    "gripper": Tool(3.5, (0.08, 0, 0.02)),
    "vacuum-plate": Tool(7.0, (0.04, 0.05, 0)),
    "spindle": Tool(12.0, (0.05, -0.02, 0.03)),
}
