"""What was found in one period of a robot's running."""

from dataclasses import dataclass

from jointdx.data.ranges import AT_REST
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
        at_rest = self.diagnosis.status == "cannot_judge" and AT_REST.reason in str(self.diagnosis.reason)
        return "at_rest" if at_rest else self.diagnosis.status
