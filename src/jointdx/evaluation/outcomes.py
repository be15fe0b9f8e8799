"""Setting a robot's lasting alarms against its failures."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from jointdx.data.events import Event
from jointdx.evaluation.episodes import Episode, RobotHistory, may_be_same
from jointdx.health.alarms import DAY_S
from jointdx.model.following import timestamp

MONTH_S = 365.25 * DAY_S / 12


@dataclass(frozen=True)
class FailureOutcome:
    robot: str | None
    at: str
    joint: str | None
    outcome: Literal["warned", "missed", "untested"]
    warning_days: float | None = None
    alarm_joint: str | None = None
    right_joint: bool | None = None
    """None without a warning, or where the failure names no joint."""


@dataclass(frozen=True)
class AlarmOutcome:
    robot: str | None
    joint: str | None
    onset: str
    raised_at: str
    ended_at: str | None
    ended_by: Literal["repair", "recovery"] | None
    outcome: Literal["warning", "other_joint", "late", "false"]


def failure_outcomes(robot: str | None, history: RobotHistory) -> list[FailureOutcome]:
    return [_failure_outcome(robot, history, failure) for failure in _failures(history)]


def alarm_outcomes(robot: str | None, history: RobotHistory) -> list[AlarmOutcome]:
    return [
        AlarmOutcome(
            robot,
            episode.alarm.joint,
            episode.alarm.onset,
            episode.alarm.raised_at,
            None if episode.ended_s is None else timestamp(episode.ended_s),
            None if episode.ended_s is None else "repair" if episode.repaired else "recovery",
            _alarm_outcome(history, episode),
        )
        for episode in history.episodes
    ]


def months_followed(history: RobotHistory) -> float:
    """No alarm can come while nothing is judged, so a long gap must not thin out the false ones."""
    judged_s = [t for t, d in zip(history.times_s, history.diagnoses, strict=True) if d.status != "cannot_judge"]
    return sum(min(later - earlier, MONTH_S) for earlier, later in pairwise(judged_s)) / MONTH_S


def _failures(history: RobotHistory) -> list[Event]:
    return [event for event in history.events if event.event == "failure"]


def _is_tested(history: RobotHistory, failure: Event) -> bool:
    return any(0 < failure.at.timestamp() - at_s <= MONTH_S for at_s in history.times_s)


def _warns(history: RobotHistory, episode: Episode, failure: Event) -> bool:
    at_s = failure.at.timestamp()
    stands = episode.raised_s < at_s and (episode.ended_s is None or at_s <= episode.ended_s)
    # Where the events lack a repair, one alarm would else warn of all the joint's later failures too.
    spent = any(
        episode.raised_s < earlier.at.timestamp() < at_s and earlier.joint == failure.joint
        for earlier in _failures(history)
    )
    return stands and not spent and _is_tested(history, failure)


def _failure_outcome(robot: str | None, history: RobotHistory, failure: Event) -> FailureOutcome:
    at_s = failure.at.timestamp()
    which = robot, timestamp(at_s), failure.joint
    warnings = [episode for episode in history.episodes if _warns(history, episode, failure)]
    if not warnings:
        return FailureOutcome(*which, "missed" if _is_tested(history, failure) else "untested")
    best = min(warnings, key=lambda episode: (failure.joint not in (None, episode.alarm.joint), episode.raised_s))
    right_joint = best.alarm.joint == failure.joint if failure.joint else None
    return FailureOutcome(*which, "warned", round((at_s - best.raised_s) / DAY_S, 5), best.alarm.joint, right_joint)


def _alarm_outcome(history: RobotHistory, episode: Episode) -> Literal["warning", "other_joint", "late", "false"]:
    joint = episode.alarm.joint
    if followed_by := [failure for failure in _failures(history) if _warns(history, episode, failure)]:
        return "warning" if any(may_be_same(joint, failure.joint) for failure in followed_by) else "other_joint"
    for failure in _failures(history):
        at_s = failure.at.timestamp()
        broken_until_s = history.repair_of(failure.joint, from_s=at_s) or at_s
        if may_be_same(joint, failure.joint) and at_s <= episode.raised_s and episode.onset_s < broken_until_s:
            return "late"
    return "false"
