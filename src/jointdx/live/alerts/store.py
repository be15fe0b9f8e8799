"""The open alerts. An alert, and the notices of it that are owed, are stored in one transaction."""

import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from jointdx.live.alerts.alert import Alert, Kind
from jointdx.live.fleet.fleet import Watched
from jointdx.live.history.tables import History


class AlertStore:
    def __init__(self, history: History, *, routes: Sequence[str], on_alert: Callable[[Alert], None]) -> None:
        self.history, self._routes, self._on_alert = history, routes, on_alert
        self._open = {(alert.robot, alert.kind, alert.joint): alert for alert in history.open_alerts()}
        self._uncommitted: list[Alert] = []
        self.turn = threading.Lock()
        """Held to store or to tell, so that listeners hear one thing at a time, in order."""

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """Nobody hears of an alert before it is stored."""
        with self.turn:
            self._uncommitted.clear()
            with self.history.transaction(durable=durable):
                yield
            for alert in self._uncommitted:
                self._on_alert(alert)

    def is_open(self, robot: str | None, kind: Kind, joint: str | None = None) -> bool:
        return (robot, kind, joint) in self._open

    def is_dismissed(self, robot: str | None, kind: Kind, joint: str | None) -> bool:
        # Reviews go straight to the history.
        stored = (alert := self._open.get((robot, kind, joint))) and self.history.alert(alert.id)
        return stored is not None and stored.review == "dismissed"

    def open(
        self,
        robot: Watched | None,
        kind: Kind,
        joint: str | None = None,
        *,
        message: str,
        since_s: float,
        at_s: float,
        label: str | None = None,
    ) -> Alert:
        name, simulated = (robot.name, robot.model.card.simulated) if robot else (None, False)
        # A message may quote a file's name, in bytes that are no text.
        message = message.encode(errors="backslashreplace").decode()
        alert = Alert(uuid.uuid4().hex, name, kind, joint, label, message, since_s, at_s, simulated)
        self.history.add_alert(alert)
        self._open[name, kind, joint] = alert
        self._post(alert)
        return alert

    def clear(self, robot: str | None, kind: Kind, joint: str | None = None, *, why: str, at_s: float) -> None:
        if alert := self._open.pop((robot, kind, joint), None):
            alert = replace(alert, cleared_s=at_s, cleared_by=why)
            self.history.clear_alert(alert)
            self._post(alert)

    def _post(self, alert: Alert) -> None:
        for route in self._routes:
            self.history.post(route, alert.notice())
        self._uncommitted.append(alert)
