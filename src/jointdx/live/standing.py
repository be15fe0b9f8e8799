"""How each robot stands, most urgent first."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jointdx.live.alerts.alert import Alert
from jointdx.live.judging.watcher import Watcher

STATES = {
    "change": "Needs inspection",
    "silent": "Silent",
    "unjudged": "Can't be judged",
    "suspect": "Abnormal, not yet lasting",
    "waiting": "No verdict",
    "dismissed": "Alert dismissed",
    "at_rest": "At rest",
    "ended": "Replay ended",
    "healthy": "Healthy",
}
"""A state -> its words for people, by urgency."""


class RobotStatus(NamedTuple):
    watcher: Watcher
    state: str
    why: str
    alerts: list[Alert]
    """The open ones."""

    @property
    def joints(self) -> dict[str, float]:
        """Each joint's distance from healthy, when it was last judged."""
        judged = self.watcher.last_judged
        return (judged.diagnosis.joints if judged else None) or {}


def standings(watchers: Iterable[Watcher], open_alerts: Sequence[Alert]) -> list[RobotStatus]:
    found = []
    for watcher in watchers:
        alerts = [alert for alert in open_alerts if alert.robot == watcher.robot.name]
        found.append(RobotStatus(watcher, *_state(watcher, alerts), alerts))
    ranks = list(STATES)

    def urgency(standing: RobotStatus) -> tuple[int, float, str]:
        # Healthy robots stay in place, rather than swap at every verdict.
        worst = max([1.0, *standing.joints.values()])
        return ranks.index(standing.state), -worst, standing.watcher.robot.name

    return sorted(found, key=urgency)


def _state(watcher: Watcher, alerts: list[Alert]) -> tuple[str, str]:
    """Healthy comes last: it needs a verdict that says so, from a source that is still there."""
    # Dismissing a change settles it. Dismissing silence doesn't make the robot heard.
    pressing = [alert for alert in alerts if alert.kind != "change" or alert.review != "dismissed"]
    if pressing:
        pressing.sort(key=lambda alert: list(STATES).index(alert.kind))
        return pressing[0].kind, " ".join(alert.message for alert in pressing)
    latest, source_state, doubt = watcher.latest, watcher.source_state, watcher.doubt()
    if latest and latest.status == "cannot_judge" and not source_state.trouble:
        return "unjudged", str(latest.diagnosis.reason)
    if doubt or latest is None:
        return "waiting", doubt or ""
    if new := [joint for joint in latest.diagnosis.abnormal_joints if joint not in {alert.joint for alert in alerts}]:
        return "suspect", f"The latest verdict blames {', '.join(joint or 'the robot' for joint in new)}."
    if alerts:
        return "dismissed", "The change is still there, and its alert was dismissed."
    if source_state.finished:
        return "ended", f"The last verdict was {latest.status.replace('_', ' ')}."
    return latest.status, ""
