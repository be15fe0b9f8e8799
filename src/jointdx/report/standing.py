"""How each robot stands after its recordings, and what to do about it, most urgent first."""

import os
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from jointdx.data.events import events_of, read_events
from jointdx.diagnosis import Alarm, Diagnosis
from jointdx.evaluation.episodes import History, histories
from jointdx.model.alarms import DAY_S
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
_LONGEST_PAIR_OF_NAMES = 30
_NO_HISTORY = History([], [], [], [])
_NOT_LASTING = "This is not a lasting alarm"


class Verdict(NamedTuple):
    state: str
    finding: str
    next_step: str


@dataclass(frozen=True)
class Standing:
    """A robot, or a recording that has neither a robot nor a time."""

    name: str
    is_robot: bool
    history: History
    undated: list[Diagnosis]
    verdict: Verdict = Verdict("unjudged", "", "")  # noqa: RUF009

    @property
    def current(self) -> list[Diagnosis]:
        """The recordings that speak for the present, worst first: the latest, and any that have no time."""
        latest = [d for d in self.history.diagnoses if d.recorded_at == self.history.diagnoses[-1].recorded_at]
        return sorted(latest + self.undated, key=_severity, reverse=True)

    @property
    def alarms(self) -> list[Alarm]:
        return [episode.alarm for episode in self.history.episodes if episode.ended_s is None]

    @property
    def distances(self) -> dict[str, float]:
        """Each joint's, where it is known for the present."""
        return {} if self.verdict.state == "outdated" else self.current[0].joints or {}

    @property
    def witness(self) -> Diagnosis | None:
        """The recording whose evidence to show."""
        if self.verdict.state not in ("failed", "alarm", "fault", "abnormal"):
            return None
        alarmed = {alarm.joint for alarm in self.alarms}
        abnormal = [d for d in (*self.current, *reversed(self.history.diagnoses)) if d.abnormal_joints]
        return next((d for d in abnormal if not alarmed or alarmed & set(d.abnormal_joints)), None)


class Remark(NamedTuple):
    text: str
    diagnoses: list[Diagnosis]


def standings(diagnoses: Sequence[Diagnosis], events: str | os.PathLike[str] | None = None) -> list[Standing]:
    robots = {diagnosis.robot for diagnosis in diagnoses}
    dated = histories(diagnoses, [] if events is None else events_of(read_events(events), robots))
    undated: dict[str | None, list[Diagnosis]] = {}
    for diagnosis in diagnoses:
        if not diagnosis.recorded_at:
            undated.setdefault(diagnosis.robot, []).append(diagnosis)
    found = [Standing(d.file, False, _NO_HISTORY, [d]) for d in undated.pop(None, [])]
    nameless = "The robot" if robots == {None} else "Unnamed robot"
    found += [Standing(r or nameless, True, dated.get(r, _NO_HISTORY), undated.get(r, [])) for r in dated | undated]
    newest_s = max((history.times_s[-1] for history in dated.values()), default=0)
    return sorted((replace(standing, verdict=_verdict(standing, newest_s)) for standing in found), key=_urgency)


def headline(ranked: Sequence[Standing]) -> str:
    first = ranked[0]
    names = [standing.name for standing in ranked if standing.verdict.state == first.verdict.state]
    if first.verdict.state == "healthy":
        return (
            f"{first.name} is healthy."
            if len(ranked) == 1
            else f"All {counted(len(ranked), noun(ranked))} are healthy."
        )
    one, many = {
        "failed": ("has failed", "have failed"),
        "alarm": ("needs inspection", "need inspection"),
        "fault": ("shows a fault", "show a fault"),
        "abnormal": ("looks abnormal", "look abnormal"),
        "unjudged": ("can't be judged", "can't be judged"),
        "outdated": ("has no recent recording", "have no recent recording"),
        "new_conditions": ("looks healthy, in new conditions", "look healthy, in new conditions"),
    }[first.verdict.state]
    if len(names) > 2 or (names[1:] and len("".join(names)) > _LONGEST_PAIR_OF_NAMES):
        return f"{counted(len(names), noun(ranked))} {many}."
    return f"{' and '.join(names)} {one if len(names) == 1 else many}."


def noun(ranked: Sequence[Standing]) -> str:
    kinds = {standing.is_robot for standing in ranked}
    return "item" if len(kinds) > 1 else "robot" if True in kinds else "recording"


def tally(ranked: Iterable[Standing]) -> dict[str, int]:
    """How many are in each state."""
    return Counter(standing.verdict.state for standing in ranked)


def remarks(diagnoses: Iterable[Diagnosis], texts_of: Callable[[Diagnosis], Iterable[str]]) -> list[Remark]:
    """Each text once, with the recordings that have it, the commonest first."""
    found: dict[str, list[Diagnosis]] = {}
    for diagnosis in diagnoses:
        for text in dict.fromkeys(texts_of(diagnosis)):
            found.setdefault(text, []).append(diagnosis)
    return sorted((Remark(*pair) for pair in found.items()), key=lambda remark: -len(remark.diagnoses))


def _severity(diagnosis: Diagnosis) -> tuple[int, float, bool]:
    rank = ("healthy", "cannot_judge", "anomaly", "fault").index(diagnosis.status)
    return rank, max((diagnosis.joints or {}).values(), default=0), bool(diagnosis.new_conditions)


def _urgency(standing: Standing) -> tuple[int, float, float, str]:
    state, witness = standing.verdict.state, standing.witness
    fastest = max((alarm.rate_per_day or 0 for alarm in standing.alarms), default=0)
    return list(STATES).index(state), -_severity(witness)[1] if witness else 0, -fastest, standing.name


def _verdict(standing: Standing, newest_s: float) -> Verdict:
    """Healthy comes last: it needs a recent recording that says so."""
    worst = standing.current[0]
    if verdict := _failed(standing.history) or _alarmed(standing) or _repaired(standing) or _abnormal(standing):
        doubt = [f"New conditions make this less sure. {text}" for text in worst.new_conditions[:1]]
        is_blamed = verdict.state in ("alarm", "fault", "abnormal")
        return verdict._replace(finding=" ".join([verdict.finding, *doubt * is_blamed]))
    if worst.status == "cannot_judge":
        return Verdict(
            "unjudged", str(worst.reason), "Put that right and record again. Its health is unknown till then."
        )
    if verdict := _outdated(standing, newest_s):
        return verdict
    if conditions := [text for diagnosis in standing.current for text in diagnosis.new_conditions]:
        finding = f"No fault shows, but a small one could hide. {conditions[0]}"
        return Verdict("new_conditions", finding, "If this work is to stay, train again with recordings of it.")
    finding = f"Within the healthy range: {', '.join(worst.joints)}." if worst.joints else "No known fault shows."
    if ended := standing.history.episodes:
        last = max(ended, key=lambda episode: episode.ended_s or 0)
        finding += (
            f" An alarm on {last.alarm.joint or 'the robot'} ended {'with a repair' if last.repaired else 'by itself'}."
        )
    if worst.warnings:
        finding += f" {worst.warnings[0]}"
    return Verdict("healthy", finding, "Nothing to do.")


def _failed(history: History) -> Verdict | None:
    """Events that list no repairs must not leave a robot failed for good."""
    healthy_s = [t for t, d in zip(history.times_s, history.diagnoses, strict=True) if d.status == "healthy"]
    for event in reversed(history.events):
        at_s = event.at.timestamp()
        settled = history.repair_of(event.joint, from_s=at_s) or (healthy_s and healthy_s[-1] > at_s)
        if event.event == "failure" and not settled:
            finding = f"The events list a failure of {event.joint or 'the robot'}, and no repair since."
            return Verdict("failed", finding, "Repair it, and add the repair to the events file.")
    return None


def _alarmed(standing: Standing) -> Verdict | None:
    if not standing.alarms:
        return None
    latest = standing.history.diagnoses[-1]
    distances = latest.joints or {}
    alarms = sorted(standing.alarms, key=lambda alarm: -distances.get(alarm.joint or "", 0))
    sentences = []
    for alarm in alarms[:3]:
        now = f", now at distance {distance(distances[alarm.joint])}" if alarm.joint in distances else ""
        sentences.append(f"Lasting change in {alarm.joint or 'the robot'}: {course(alarm)}{now}.")
    if latest.status == "fault":
        sentences.append(f"It looks like {named_faults(latest)}.")
    elif latest.status == "healthy":
        sentences.append("The latest recording is healthy, and the alarm ends if that lasts.")
    elif latest.status == "cannot_judge":
        sentences.append(str(latest.reason))
    if others := [j for j in latest.abnormal_joints if j and j not in {alarm.joint for alarm in alarms}]:
        sentences.append(f"Also abnormal, with no lasting alarm: {some(others)}.")
    joints = some([alarm.joint or "the robot" for alarm in alarms])
    rising = latest.status != "healthy" and any((alarm.rate_per_day or 0) > 0 for alarm in alarms)
    step = f"Inspect {joints} at the next stop{', and plan its repair' if rising else ''}."
    return Verdict("alarm", " ".join(sentences), step)


def _repaired(standing: Standing) -> Verdict | None:
    """The latest recording no longer speaks for the robot, unless it blames a joint that was left as it was."""
    history, worst = standing.history, standing.current[0]
    if not history.times_s or standing.undated:
        return None
    repairs_s = [history.repair_of(joint, from_s=history.times_s[-1] + 1) for joint in worst.abnormal_joints or [None]]
    if None in repairs_s:
        return None
    finding = f"It was repaired on {minute(timestamp(repairs_s[0] or 0))}, after its latest recording."
    if worst.abnormal_joints:
        finding += f" That was abnormal in {blamed(worst) or 'no one joint'}."
    return Verdict("outdated", finding, "Record it, to start its new baseline.")


def _abnormal(standing: Standing) -> Verdict | None:
    worst = standing.current[0]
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
    if standing.is_robot and standing.undated:
        abnormal = sum(bool(diagnosis.abnormal_joints) for diagnosis in standing.current)
        among = counted(len(standing.current), "recording")
        caveat = f"Abnormal in {abnormal:,} of {among}. {_NOT_LASTING}, which needs times."
    elif len(standing.history.diagnoses) > 1:
        caveat = f"{_NOT_LASTING} yet."
    else:
        caveat = f"{_NOT_LASTING}: it rests on one recording."
    return Verdict(state, f"{finding} {caveat}", step)


def _outdated(standing: Standing, newest_s: float) -> Verdict | None:
    times_s = standing.history.times_s
    if not times_s:
        return None
    usual_s = statistics.median([later - earlier for earlier, later in pairwise(times_s)] or [0])
    if newest_s - times_s[-1] <= max(_OUTDATED_AFTER_S, _OUTDATED_AFTER_INTERVALS * usual_s):
        return None
    when, age = minute(str(standing.history.diagnoses[-1].recorded_at)), duration((newest_s - times_s[-1]) / DAY_S)
    finding = f"It was healthy on {when}, {age} before the newest recording here."
    return Verdict("outdated", finding, "Check its logging, and record it.")
