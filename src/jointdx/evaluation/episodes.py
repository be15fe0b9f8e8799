"""Each robot's diagnoses in the order of time, and the life of each lasting alarm in them."""

import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from jointdx.data.events import Event
from jointdx.diagnosis import Alarm, Diagnosis


class Episode(NamedTuple):
    alarm: Alarm
    """As it last stood."""
    ended_s: float | None
    """None while it stands."""
    repaired: bool
    """A repair ended it, rather than healthy recordings."""

    @property
    def raised_s(self) -> float:
        return seconds(self.alarm.raised_at)

    @property
    def onset_s(self) -> float:
        return seconds(self.alarm.onset)


class RobotHistory(NamedTuple):
    """One robot's. Times are in seconds since 1970."""

    diagnoses: list[Diagnosis]
    times_s: list[float]
    events: list[Event]
    episodes: list[Episode]

    def repair_of(self, joint: str | None, *, from_s: float) -> float | None:
        """When the joint was next repaired."""
        repairs_s = (e.at.timestamp() for e in self.events if e.event == "repair" and may_be_same(e.joint, joint))
        return next((at_s for at_s in repairs_s if at_s >= from_s), None)


def histories(diagnoses: Iterable[Diagnosis], events: Sequence[Event]) -> dict[str | None, RobotHistory]:
    """By robot, of the diagnoses that have a time. ``events`` are as ``events_of`` gives them."""
    dated: dict[str | None, list[tuple[float, Diagnosis]]] = {}
    for diagnosis in diagnoses:
        if diagnosis.recorded_at:
            dated.setdefault(diagnosis.robot, []).append((seconds(diagnosis.recorded_at), diagnosis))
    found = {}
    for robot, own in dated.items():
        own.sort(key=lambda pair: pair[0])
        # A repair that is only planned ends no alarm.
        now_s = max(time.time(), own[-1][0])
        own_events = [e for e in dict.fromkeys(events) if (e.robot or None) == robot and e.at.timestamp() <= now_s]
        history = RobotHistory([diagnosis for _, diagnosis in own], [at_s for at_s, _ in own], own_events, [])
        found[robot] = history._replace(episodes=_episodes(history))
    return found


def may_be_same(joint: str | None, other: str | None) -> bool:
    """None stands for the whole robot."""
    return joint is None or other in (None, joint)


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def _episodes(history: RobotHistory) -> list[Episode]:
    last_seen = {
        (alarm.joint, alarm.raised_at): (alarm, number)
        for number, diagnosis in enumerate(history.diagnoses)
        for alarm in diagnosis.alarms
    }
    episodes = []
    for alarm, number in last_seen.values():
        gone_s = history.times_s[number + 1] if number + 1 < len(history.times_s) else None
        # A repair at the very time of a recording comes before it.
        repair_s = history.repair_of(alarm.joint, from_s=history.times_s[number] + 1)
        repaired = repair_s is not None and (gone_s is None or repair_s <= gone_s)
        episodes.append(Episode(alarm, repair_s if repaired else gone_s, repaired))
    return episodes
