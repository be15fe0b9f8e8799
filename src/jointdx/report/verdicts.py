"""A robot's state after its recordings, what was found, and what to do about it."""

import statistics
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from jointdx.diagnosis import Alarm, Diagnosis
from jointdx.evaluation.episodes import RobotHistory
from jointdx.health.alarms import DAY_S
from jointdx.model.following import timestamp
from jointdx.report.wording import blamed, counted, course, distance, duration, minute, named_faults, some

STATES = {
    "failed": "Failed",
    "alarm": "Needs inspection",
    "fault": "Fault found",
    "abnormal": "Abnormal",
    "unjudged": "Can't be judged",
    "outdated": "No recent recording",
    "new_conditions": "New conditions",
    "healthy": "Healthy",
}
"""A state -> its words for people, by urgency."""
_OUTDATED_AFTER_S, _OUTDATED_AFTER_INTERVALS = 7 * DAY_S, 3
_NOT_LASTING = "This is not a lasting alarm"


class Assessment(NamedTuple):
    state: str
    finding: str
    next_step: str


@dataclass(frozen=True)
class Subject:
    """A robot, or a recording that has neither a robot nor a time."""

    name: str
    is_robot: bool
    history: RobotHistory
    undated: list[Diagnosis]

    @cached_property
    def current(self) -> list[Diagnosis]:
        """The recordings that speak for the present, worst first: the latest, and any that have no time.

        A joint that the latest doesn't judge stays as abnormal as it last was, unless it has been repaired since.
        """
        history = self.history
        latest = [d for d in history.diagnoses if d.recorded_at == history.diagnoses[-1].recorded_at]
        for joint in list(latest[-1].unjudged_joints) if latest else ():
            judged = [
                (at_s, d)
                for at_s, d in zip(history.times_s, history.diagnoses, strict=True)
                if joint in (d.joints or ())
            ]
            if judged and joint in judged[-1][1].abnormal_joints and not history.repair_of(joint, from_s=judged[-1][0]):
                latest.append(judged[-1][1])
        return sorted(latest + self.undated, key=severity, reverse=True)

    @property
    def alarms(self) -> list[Alarm]:
        return [episode.alarm for episode in self.history.episodes if episode.ended_s is None]


def severity(diagnosis: Diagnosis) -> tuple[int, float, bool]:
    rank = ("healthy", "cannot_judge", "anomaly", "fault").index(diagnosis.status)
    return rank, max((diagnosis.joints or {}).values(), default=0), bool(diagnosis.new_conditions)


def verdict_on(subject: Subject, newest_s: float) -> Assessment:
    """Healthy comes last: it needs a recent recording that says so."""
    worst = subject.current[0]
    if verdict := _failed(subject.history) or _alarmed(subject) or _repaired(subject) or _abnormal(subject):
        doubt = [f"New conditions make this less sure. {text}" for text in worst.new_conditions[:1]]
        is_blamed = verdict.state in ("alarm", "fault", "abnormal")
        return verdict._replace(finding=" ".join([verdict.finding, *doubt * is_blamed]))
    if worst.status == "cannot_judge":
        return Assessment(
            "unjudged", str(worst.reason), "Put that right and record again. Its health is unknown till then."
        )
    if verdict := _outdated(subject, newest_s):
        return verdict
    if conditions := [text for diagnosis in subject.current for text in diagnosis.new_conditions]:
        finding = f"No fault shows, but a small one could hide. {conditions[0]}"
        return Assessment("new_conditions", finding, "If this work is to stay, train again with recordings of it.")
    finding = f"Within the healthy range: {', '.join(worst.joints)}." if worst.joints else "No known fault shows."
    if worst.unjudged_joints:
        finding += f" Not judged: {some(list(worst.unjudged_joints), 8)}."
    if ended := subject.history.episodes:
        last = max(ended, key=lambda episode: episode.ended_s or 0)
        finding += (
            f" An alarm on {last.alarm.joint or 'the robot'} ended {'with a repair' if last.repaired else 'by itself'}."
        )
    if worst.warnings:
        finding += f" {worst.warnings[0]}"
    return Assessment("healthy", finding, "Nothing to do.")


def _failed(history: RobotHistory) -> Assessment | None:
    """Events that list no repairs must not leave a robot failed for good."""
    healthy_s = [t for t, d in zip(history.times_s, history.diagnoses, strict=True) if d.status == "healthy"]
    for event in reversed(history.events):
        at_s = event.at.timestamp()
        settled = history.repair_of(event.joint, from_s=at_s) or (healthy_s and healthy_s[-1] > at_s)
        if event.event == "failure" and not settled:
            finding = f"The events list a failure of {event.joint or 'the robot'}, and no repair since."
            return Assessment("failed", finding, "Repair it, and add the repair to the events file.")
    return None


def _alarmed(subject: Subject) -> Assessment | None:
    if not subject.alarms:
        return None
    latest = subject.history.diagnoses[-1]
    distances = latest.joints or {}
    alarms = sorted(subject.alarms, key=lambda alarm: -distances.get(alarm.joint or "", 0))
    sentences = []
    for alarm in alarms[:3]:
        now = f", now at distance {distance(distances[alarm.joint])}" if alarm.joint in distances else ""
        sentences.append(f"Lasting change in {alarm.joint or 'the robot'}: {course(alarm)}{now}.")
    if latest.status == "fault":
        sentences.append(f"It looks like {named_faults(latest)}.")
    elif unseen := [alarm.joint for alarm in alarms if alarm.joint in latest.unjudged_joints]:
        sentences.append(f"The latest recording doesn't judge {some([*map(str, unseen)])}.")
    elif latest.status == "healthy":
        sentences.append("The latest recording is healthy, and the alarm ends if that lasts.")
    elif latest.status == "cannot_judge":
        sentences.append(str(latest.reason))
    if others := [j for j in latest.abnormal_joints if j and j not in {alarm.joint for alarm in alarms}]:
        sentences.append(f"Also abnormal, with no lasting alarm: {some(others)}.")
    joints = some([alarm.joint or "the robot" for alarm in alarms])
    rising = latest.status != "healthy" and any((alarm.rate_per_day or 0) > 0 for alarm in alarms)
    step = f"Inspect {joints} at the next stop{', and plan its repair' if rising else ''}."
    return Assessment("alarm", " ".join(sentences), step)


def _repaired(subject: Subject) -> Assessment | None:
    """The latest recording no longer speaks for the robot, unless it blames a joint that was left as it was."""
    history, worst = subject.history, subject.current[0]
    if not history.times_s or subject.undated:
        return None
    repairs_s = [history.repair_of(joint, from_s=history.times_s[-1] + 1) for joint in worst.abnormal_joints or [None]]
    if None in repairs_s:
        return None
    finding = f"It was repaired on {minute(timestamp(repairs_s[0] or 0))}, after its latest recording."
    if worst.abnormal_joints:
        finding += f" That was abnormal in {blamed(worst) or 'no one joint'}."
    return Assessment("outdated", finding, "Record it, to start its new baseline.")


def _abnormal(subject: Subject) -> Assessment | None:
    worst = subject.current[0]
    if not worst.abnormal_joints:
        return None
    joints = some([joint or "the robot" for joint in worst.abnormal_joints])
    if worst.status == "fault":
        state, finding = "fault", f"It looks like {named_faults(worst)}."
        step = f"Inspect {joints} at the next stop, and record again to confirm."
    else:
        state, finding = (
            "abnormal",
            f"Out of the healthy range: {blamed(worst)}." if blamed(worst) else str(worst.reason),
        )
        step = f"Record again. If it stays, inspect {joints}."
    if subject.is_robot and subject.undated:
        abnormal = sum(bool(diagnosis.abnormal_joints) for diagnosis in subject.current)
        among = counted(len(subject.current), "recording")
        caveat = f"Abnormal in {abnormal:,} of {among}. {_NOT_LASTING}, which needs times."
    elif len(subject.history.diagnoses) > 1:
        caveat = f"{_NOT_LASTING} yet."
    else:
        caveat = f"{_NOT_LASTING}: it rests on one recording."
    return Assessment(state, f"{finding} {caveat}", step)


def _outdated(subject: Subject, newest_s: float) -> Assessment | None:
    times_s = subject.history.times_s
    if not times_s:
        return None
    usual_s = statistics.median([later - earlier for earlier, later in pairwise(times_s)] or [0])
    if newest_s - times_s[-1] <= max(_OUTDATED_AFTER_S, _OUTDATED_AFTER_INTERVALS * usual_s):
        return None
    when, age = minute(str(subject.history.diagnoses[-1].recorded_at)), duration((newest_s - times_s[-1]) / DAY_S)
    finding = f"It was healthy on {when}, {age} before the newest recording here."
    return Assessment("outdated", finding, "Check its logging, and record it.")
