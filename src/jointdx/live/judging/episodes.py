"""Where a period becomes a verdict, and verdicts begin or end an episode."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from jointdx.channels import is_error, is_speed, quantity_of
from jointdx.data.ranges import Ranges
from jointdx.diagnosis import Diagnosis
from jointdx.evaluation.episodes import seconds
from jointdx.health.alarms import Change, Persistence
from jointdx.live.alerts.alert import Kind
from jointdx.live.fleet.fleet import Watched
from jointdx.live.history.tables import Repair
from jointdx.live.judging.periods import Period
from jointdx.live.judging.verdicts import Verdict
from jointdx.model.following import RobotTracker, timestamp
from jointdx.recording import Block


class Turn(NamedTuple):
    kind: Kind
    joint: str | None
    since_s: float | None
    """When the episode began. None if this is its end."""
    worse: bool = False
    """The episode was going on already, and the joint's distance has doubled."""


class Episodes:
    def __init__(self, robot: Watched, state: dict[str, Any] | None, repairs: Iterable[Repair]) -> None:
        """``state`` is what ``state()`` gave."""
        self._robot, card = robot, robot.model.card
        self._unjudged = Persistence(**state["unjudged"]) if state else Persistence()
        growth = state["growth"] if state else {}
        self._growth = {joint: (own["distance"], Persistence(**own["doubled"])) for joint, own in growth.items()}
        # A baseline means something to one model only. The alarms go on under the next.
        same_model = state is not None and state["model"] == card.trained_at
        followed = state and state["follower"] | ({} if same_model else {"baseline": {}})
        self.tracker = RobotTracker(card, robot.name.casefold(), lasting_s=robot.lasting_s, state=followed)
        for repair in () if same_model else repairs:
            self.tracker.baseline.restart(repair.joint, at_s=repair.at_s)

    def judge(self, period: Period) -> tuple[Verdict, list[Turn]]:
        start_s, stop_s, inspection, signal = period
        name, simulated = self._robot.name, self._robot.model.card.simulated
        diagnosis, changes = self.tracker.conclude(inspection, start_s=start_s, stop_s=stop_s)
        diagnosis = replace(diagnosis, robot=name, recorded_at=timestamp(start_s), simulated=simulated)
        verdict = Verdict(name, start_s, stop_s, diagnosis, signal)
        if verdict.status == "at_rest" and (why := _lifeless(signal, self._robot.model.card.ranges)):
            reason = f"{name} can't be judged: {why}. Check the logger and its link to the robot."
            verdict = replace(verdict, diagnosis=replace(diagnosis, reason=reason, reason_code="dead_channel"))
        onsets_s = {alarm.joint: seconds(alarm.onset) for alarm in diagnosis.alarms}
        turns = [Turn("change", joint, onsets_s.get(joint)) for joint in changes]
        return verdict, self._judgeability(verdict) + turns + self._worsened(verdict)

    def refuse(self, reason: str, *, at_s: float) -> tuple[Verdict, list[Turn]]:
        """For data that never became a period."""
        name = self._robot.name
        diagnosis = Diagnosis(
            name, "cannot_judge", reason=reason, reason_code="unreadable", robot=name, alarms=self.tracker.alarms
        )
        verdict = Verdict(name, at_s, at_s, diagnosis)
        return verdict, self._judgeability(verdict)

    def state(self) -> dict[str, Any]:
        """Its keys, nested ones too, are part of the history's schema."""
        model = self._robot.model.card.trained_at
        growth = {joint: {"distance": level, "doubled": asdict(own)} for joint, (level, own) in self._growth.items()}
        return {"model": model, "follower": self.tracker.state(), "unjudged": asdict(self._unjudged), "growth": growth}

    def _add(self, persistence: Persistence, abnormal: bool, verdict: Verdict, *, faint: bool = False) -> Change | None:
        return persistence.add(
            abnormal, start_s=verdict.start_s, stop_s=verdict.stop_s, lasting_s=self._robot.lasting_s, faint=faint
        )

    def _worsened(self, verdict: Verdict) -> list[Turn]:
        """Each time that an alarmed joint's distance doubles, and that lasts."""
        distances, turns = verdict.diagnosis.joints or {}, []
        alarmed = [alarm.joint for alarm in verdict.diagnosis.alarms if alarm.joint]
        self._growth = {joint: own for joint, own in self._growth.items() if joint in alarmed}
        for joint in (joint for joint in alarmed if joint in distances):
            level, doubled = self._growth.setdefault(joint, (max(distances[joint], 1), Persistence()))
            if self._add(doubled, distances[joint] >= 2 * level, verdict):
                self._growth[joint] = distances[joint], Persistence()
                turns.append(Turn("change", joint, doubled.since_s, worse=True))
        return turns

    def _judgeability(self, verdict: Verdict) -> list[Turn]:
        """A rest counts neither way. Zeros that a night with the drives off would explain must last a day."""
        if verdict.status == "at_rest":
            return []
        unjudged = self._unjudged
        # Before a robot's first row, its clock is unknown, and ours may have been ahead of it.
        unjudged.since_s = min(unjudged.since_s, verdict.start_s)
        is_zero = verdict.signal is not None and _is_zero(verdict.signal)
        may_be_off = is_zero and _are_zero_when_off(self._robot.model.channels)
        change = self._add(unjudged, verdict.status == "cannot_judge", verdict, faint=may_be_off)
        return [Turn("unjudged", None, unjudged.since_s if unjudged.raised else None)] if change else []


def _lifeless(signal: Block, ranges: Ranges) -> str | None:
    """Why this is no rest. At rest a sensor keeps its noise, and with the drives off an angle keeps its value."""
    highest, lowest = np.fmax.reduce(signal.values, axis=1), np.fmin.reduce(signal.values, axis=1)
    if (highest != lowest).any():
        return None
    if _is_zero(signal):
        return "every value is zero" + ", so its drives may be off" * _are_zero_when_off(ranges.channels)
    return "every value is frozen" if highest[np.isin(ranges.channels, ranges.must_update)].any() else None


def _is_zero(signal: Block) -> bool:
    """Missing values aside."""
    return not np.nan_to_num(signal.values).any()


def _are_zero_when_off(channels: Iterable[str]) -> bool:
    return all(quantity_of(c) in ("current", "torque", "effort") or is_speed(c) or is_error(c) for c in channels)
