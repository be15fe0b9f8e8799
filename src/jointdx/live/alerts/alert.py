"""An alert is one episode. It is told once when it is raised, and once when it is cleared."""

from dataclasses import dataclass
from typing import Any, Literal

from jointdx.model.following import timestamp

Kind = Literal["change", "silent", "unjudged", "overload"]
Review = Literal["confirmed", "dismissed"]


@dataclass(frozen=True)
class Alert:
    id: str
    robot: str | None
    """None for the service itself."""
    kind: Kind
    joint: str | None
    label: str | None
    """The known fault that fits, if any."""
    message: str
    since_s: float
    """When it began. Times are Unix time."""
    raised_s: float
    simulated: bool = False
    cleared_s: float | None = None
    cleared_by: str | None = None
    review: Review | None = None
    review_label: str | None = None
    note: str = ""

    def notice(self) -> dict[str, Any]:
        """What a webhook or a topic gets. A notice that is sent again has the same ``id``."""
        event = "raised" if self.cleared_s is None else "cleared"
        return {
            "id": f"{self.id}-{event}",
            "alert": self.id,
            "event": event,
            "kind": self.kind,
            "robot": self.robot,
            "joint": self.joint,
            "label": self.label,
            "message": self.message if self.cleared_s is None else self.cleared_by,
            "since": timestamp(self.since_s),
            "at": timestamp(self.cleared_s or self.raised_s),
            "simulated": self.simulated,
        }
