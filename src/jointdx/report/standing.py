"""The robots with their verdicts, most urgent first."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from jointdx.data.events import events_of, read_events
from jointdx.diagnosis import Diagnosis
from jointdx.evaluation.episodes import RobotHistory, histories
from jointdx.report.verdicts import STATES, Assessment, Subject, severity, verdict_on
from jointdx.report.wording import counted

_LONGEST_PAIR_OF_NAMES = 30
_NO_HISTORY = RobotHistory([], [], [], [])


@dataclass(frozen=True)
class Standing(Subject):
    verdict: Assessment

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


def standings(diagnoses: Sequence[Diagnosis], events: str | os.PathLike[str] | None = None) -> list[Standing]:
    robots = {diagnosis.robot for diagnosis in diagnoses}
    dated = histories(diagnoses, [] if events is None else events_of(read_events(events), robots))
    undated: dict[str | None, list[Diagnosis]] = {}
    for diagnosis in diagnoses:
        if not diagnosis.recorded_at:
            undated.setdefault(diagnosis.robot, []).append(diagnosis)
    found = [Subject(d.file, False, _NO_HISTORY, [d]) for d in undated.pop(None, [])]
    nameless = "The robot" if robots == {None} else "Unnamed robot"
    found += [Subject(r or nameless, True, dated.get(r, _NO_HISTORY), undated.get(r, [])) for r in dated | undated]
    newest_s = max((history.times_s[-1] for history in dated.values()), default=0)
    return sorted((Standing(**vars(subject), verdict=verdict_on(subject, newest_s)) for subject in found), key=_urgency)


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


def _urgency(standing: Standing) -> tuple[int, float, float, str]:
    state, witness = standing.verdict.state, standing.witness
    fastest = max((alarm.rate_per_day or 0 for alarm in standing.alarms), default=0)
    return list(STATES).index(state), -severity(witness)[1] if witness else 0, -fastest, standing.name
