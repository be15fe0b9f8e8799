"""What was found in one period of a robot's running."""

from dataclasses import dataclass

from jointdx.diagnosis import Diagnosis
from jointdx.recording import Block


@dataclass(frozen=True)
class Verdict:
    robot: str
    start_s: float
    stop_s: float
    """Unix time, by the source's clock."""
    diagnosis: Diagnosis
    signal: Block | None = None
    """What was judged. None if no rows could be used."""

    @property
    def status(self) -> str:
        """A diagnosis's, or ``at_rest``: that can't be judged either, and is no trouble."""
        return "at_rest" if self.diagnosis.reason_code == "at_rest" else self.diagnosis.status
