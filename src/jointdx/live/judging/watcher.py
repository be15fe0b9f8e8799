"""One robot's rows become verdicts, and its verdicts alerts. Each step is stored whole or not at all."""

import math
import time
from collections import Counter, deque
from dataclasses import dataclass

from jointdx.live.alerts.alert import Alert
from jointdx.live.alerts.store import AlertStore
from jointdx.live.fleet.fleet import Watched
from jointdx.live.history.tables import Repair
from jointdx.live.judging.episodes import Episodes, Turn
from jointdx.live.judging.inbox import Arrival, Inbox, Refused, Rows
from jointdx.live.judging.periods import Periods, period_of
from jointdx.live.judging.scoring import Score
from jointdx.live.judging.verdicts import Verdict
from jointdx.live.sources.state import SourceState

_PERIODS_BEFORE, _PERIODS_AFTER = 2, 2
_OVERDUE_PERIODS = 3


@dataclass
class _Filling:
    """An alert that is still owed the signal that follows it."""

    alert: Alert
    periods: int = _PERIODS_AFTER


class Watcher:
    def __init__(self, robot: Watched, inbox: Inbox, alert_store: AlertStore, score: Score) -> None:
        self.robot, self._alert_store, self._history = robot, alert_store, alert_store.history
        self._until_s, state = self._history.robot(robot.name)
        self.source_state = SourceState(robot, inbox, latest_s=-math.inf if self._until_s is None else self._until_s)
        with self._history.decoding(f"the state of {robot.name}"):
            self._episodes = Episodes(robot, state, self._history.repairs(robot.name))
        self._periods = Periods(robot, self._episodes.tracker.baseline, score)
        self._period_s = period_of(robot)
        self._overdue_s = robot.silent_s + _OVERDUE_PERIODS * self._period_s
        self._outdated_before_s = -math.inf
        self._before: deque[Verdict] = deque(maxlen=_PERIODS_BEFORE)
        self._filling: list[_Filling] = []
        self._started_s = self._due_from_s = time.monotonic()
        self.latest: Verdict | None = None
        self.last_judged: Verdict | None = None
        """The latest verdict on a robot in motion that could be judged."""
        self.statuses: Counter[str] = Counter()

    def doubt(self) -> str | None:
        """Why the latest verdict says nothing about the robot as it is now."""
        source_state, now_s = self.source_state, time.monotonic()
        if source_state.trouble:
            return source_state.trouble
        if self.latest is None or self.latest.start_s < self._outdated_before_s:
            return source_state.last_drop or "Waiting for a whole period of samples."
        if source_state.finished:
            return None
        # A lane that is held up can't say so itself.
        if now_s - self._due_from_s > self._overdue_s:
            return "Its verdict is overdue. Check the service's load."
        return source_state.last_drop if now_s - (source_state.heard_s or now_s) > self._period_s else None

    def receive(self, arrival: Arrival) -> list[Verdict]:
        if isinstance(arrival, Refused):
            return [self._record(*self._episodes.refuse(arrival.reason, at_s=arrival.at_s))]
        periods = (
            self._periods.push(arrival.block, arrival.clock) if isinstance(arrival, Rows) else self._periods.finish()
        )
        return [self._record(*self._episodes.judge(period)) for period in periods]

    def tick(self) -> list[Verdict]:
        """What follows from time passing: silence, and rows that come too slowly to make a verdict."""
        source_state, name, now_s = self.source_state, self.robot.name, time.monotonic()
        quiet_s = now_s - (source_state.heard_s or self._started_s)
        is_silent, was_silent = quiet_s > self.robot.silent_s, self._alert_store.is_open(name, "silent")
        if source_state.finished or is_silent:
            self._due_from_s = now_s
        if is_silent and not was_silent and not source_state.finished:
            self._outdated_before_s = source_state.latest_s
            why = source_state.trouble or source_state.last_drop or "Check the robot, its logger and the network."
            with self._alert_store.transaction():
                message = f"{name} has sent nothing usable for {quiet_s:.0f} s. {why}"
                self._alert_store.open(
                    self.robot, "silent", message=message, since_s=self._now_s - quiet_s, at_s=self._now_s
                )
        elif was_silent and not is_silent and source_state.heard_s:
            with self._alert_store.transaction():
                self._alert_store.clear(name, "silent", why=f"{name} is heard again.", at_s=self._now_s)
        # Had it gone quiet, that would be silence.
        if (source_state.heard_s or 0) - self._due_from_s > self._overdue_s:
            reason = (
                f"{name} can't be judged: its samples come far more slowly than their stamps say. Check the source."
            )
            return [self._record(*self._episodes.refuse(reason, at_s=source_state.now_s()))]
        return []

    def repair(self, joint: str | None, note: str) -> None:
        """Ends the joint's alert and starts a new baseline. None is the whole robot."""
        name, now_s = self.robot.name, self._now_s
        self._outdated_before_s = self.source_state.latest_s
        self._before.clear()
        self._filling.clear()
        with self._alert_store.transaction():
            self._history.add_repair(name, Repair(now_s, joint, note))
            for ended in self._episodes.tracker.repair(joint, at_s=now_s):
                self._alert_store.clear(name, "change", ended, why=f"{name}: {joint or 'it'} was repaired.", at_s=now_s)
            self._save()

    @property
    def _now_s(self) -> float:
        """A fast replay runs ahead of our clock, and its alerts must not come before their cause."""
        return max(time.time(), self._until_s or 0)

    def _record(self, verdict: Verdict, turns: list[Turn]) -> Verdict:
        if verdict.signal:
            self._until_s = float(verdict.signal.time_s[-1])
        with self._alert_store.transaction(durable=bool(turns)):
            self._history.add_verdict(verdict)
            for filling in self._filling:
                self._keep_signal(filling.alert, verdict)
                filling.periods -= 1
            self._filling = [filling for filling in self._filling if filling.periods]
            for turn in turns:
                self._apply(turn, verdict)
            self._save()
        self._before.append(verdict)
        self._due_from_s, self.latest = time.monotonic(), verdict
        if verdict.diagnosis.status != "cannot_judge":
            self.last_judged = verdict
        self.statuses[verdict.status] += 1
        return verdict

    def _apply(self, turn: Turn, verdict: Verdict) -> None:
        name, found = self.robot.name, verdict.diagnosis
        subject = f"{name} {turn.joint}" if turn.joint else name
        if turn.worse and self._alert_store.is_dismissed(name, turn.kind, turn.joint):
            why = f"{subject} has got much worse since its alert was dismissed, so a new one follows."
            self._alert_store.clear(name, turn.kind, turn.joint, why=why, at_s=self._now_s)
        if turn.since_s is None:
            again = "can be judged again" if turn.kind == "unjudged" else "runs normally again"
            self._alert_store.clear(name, turn.kind, turn.joint, why=f"{subject} {again}.", at_s=self._now_s)
        elif not self._alert_store.is_open(name, turn.kind, turn.joint):
            faults = [fault.fault for fault in found.faults if fault.joint == turn.joint and found.status == "fault"]
            label = "+".join(f"{turn.joint}:{fault}" if turn.joint else fault for fault in sorted(faults)) or None
            if faults:
                message = f"{subject} shows {' and '.join(faults)}, and it lasts. Have it inspected."
            elif turn.joint:
                why = next((f" {item.text}" for item in found.evidence if item.joint == turn.joint), "")
                message = f"{subject} has moved away from its healthy behaviour, and it lasts.{why} Have it inspected."
            else:
                message = found.reason or f"{subject} shows a fault, and it lasts. Have it inspected."
            alert = self._alert_store.open(
                self.robot, turn.kind, turn.joint, label=label, message=message, since_s=turn.since_s, at_s=self._now_s
            )
            for period in *self._before, verdict:
                self._keep_signal(alert, period)
            self._filling.append(_Filling(alert))

    def _keep_signal(self, alert: Alert, verdict: Verdict) -> None:
        shows_it = alert.kind == "change" and alert.joint in verdict.diagnosis.abnormal_joints
        self._history.add_signal(alert.id, verdict, channels=self.robot.model.channels, shows_it=shows_it)

    def _save(self) -> None:
        self._history.save_robot(self.robot.name, until_s=self._until_s, state=self._episodes.state())
