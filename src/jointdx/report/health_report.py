"""The page that a maintenance engineer forwards: the verdict, the ranking, the trends and the evidence."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from jointdx.diagnosis import Diagnosis
from jointdx.errors import InputError
from jointdx.evaluation.episodes import RobotHistory
from jointdx.model.following import timestamp
from jointdx.report import wording
from jointdx.report.health_figures import Mark, spectrum_figure, trend_figure
from jointdx.report.page import Picture, check_page_destination, write_page
from jointdx.report.remarks import remarks
from jointdx.report.standing import Standing, headline, noun, standings, tally
from jointdx.report.verdicts import STATES

MOST_TRENDS = 12
_MOST_ROWS, _MOST_JOINTS, _MOST_CASES, _MOST_SPECTRA, _MOST_LISTED = 100, 12, 6, 2, 12


class _Case(NamedTuple):
    standing: Standing
    diagnosis: Diagnosis
    spectra: list[Picture]


def write_report(
    diagnoses: Diagnosis | Iterable[Diagnosis],
    path: str | os.PathLike[str],
    *,
    events: str | os.PathLike[str] | None = None,
) -> Path:
    """Write what :func:`jointdx.diagnose` gave as one offline page. Only an earlier report is ever replaced.

    The failures and repairs of the ``events`` file are marked on the trends.
    """
    check_page_destination(Path(path))
    listed = _without_shared_folder([diagnoses] if isinstance(diagnoses, Diagnosis) else list(diagnoses))
    if not listed:
        raise InputError(f"There are no diagnoses to write to {path}. Pass what jointdx.diagnose returned.")
    ranked = standings(listed, events)
    rows = ranked[:_MOST_ROWS]
    joints = list(dict.fromkeys(joint for diagnosis in listed for joint in diagnosis.joints or ()))
    # Where there are too many to show, the abnormal ones stay.
    abnormal = {joint for row in rows for joint, distance in row.distances.items() if distance > 1}
    kept = set(sorted(joints, key=lambda joint: joint not in abnormal)[:_MOST_JOINTS])
    with_trends = [standing for standing in ranked if has_trend(standing.history)]
    with_evidence = [(standing, witness) for standing in ranked if (witness := standing.witness)]
    times = sorted(diagnosis.recorded_at for diagnosis in listed if diagnosis.recorded_at)
    return write_page(
        Path(path),
        "health_report.html",
        title="Joint health report",
        wording=wording,
        states=STATES,
        recordings=len(listed),
        period=times[:1] + times[-1:],
        simulated=any(diagnosis.simulated for diagnosis in listed),
        headline=headline(ranked),
        noun=noun(ranked),
        tally=tally(ranked),
        rows=rows,
        rows_left_out=tally(ranked[_MOST_ROWS:]),
        joints=[joint for joint in joints if joint in kept],
        joints_left_out=[joint for joint in joints if joint not in kept],
        trends=[trend(standing.name, standing.history) for standing in with_trends[:MOST_TRENDS]],
        trends_left_out=len(with_trends[MOST_TRENDS:]),
        cases=[_case(*pair) for pair in with_evidence[:_MOST_CASES]],
        cases_left_out=len(with_evidence[_MOST_CASES:]),
        past=_past(ranked),
        unjudged_joints=remarks(listed, wording.unjudged),
        conditions=remarks(listed, lambda d: d.new_conditions),
        unjudged=remarks(listed, lambda d: [_nameless_reason(d)] * (d.status == "cannot_judge")),
        warnings=remarks(listed, lambda d: d.warnings),
        most_listed=_MOST_LISTED,
    )


def has_trend(history: RobotHistory) -> bool:
    return sum(bool(diagnosis.joints) for diagnosis in history.diagnoses) > 1


def trend(name: str, history: RobotHistory) -> Picture:
    joints = dict.fromkeys(joint for diagnosis in history.diagnoses for joint in diagnosis.joints or ())
    distances = {joint: [(d.joints or {}).get(joint, math.nan) for d in history.diagnoses] for joint in joints}
    marks = [Mark("onset", episode.onset_s) for episode in history.episodes]
    marks += [Mark("alarm", episode.raised_s) for episode in history.episodes]
    # Events from far outside the recordings would squeeze the trend into a corner.
    first_s, last_s = history.times_s[0], history.times_s[-1]
    marks += [
        Mark("failure" if event.event == "failure" else "repair", event.at.timestamp())
        for event in history.events
        if first_s <= event.at.timestamp() <= last_s + (last_s - first_s) / 2
    ]
    return trend_figure(history.times_s, distances, marks, title=name)


def _nameless_reason(diagnosis: Diagnosis) -> str:
    """So that recordings with one cause are listed together."""
    reason = str(diagnosis.reason)
    return f"It{reason.removeprefix(diagnosis.file)}" if reason.startswith(f"{diagnosis.file} ") else reason


def _case(standing: Standing, witness: Diagnosis) -> _Case:
    return _Case(standing, witness, [spectrum_figure(s, witness.evidence) for s in witness.spectra[:_MOST_SPECTRA]])


def _past(ranked: Sequence[Standing]) -> list[tuple[str, str, str]]:
    """The time, the robot and what happened, the latest first."""
    found = []
    for standing in ranked:
        for episode in standing.history.episodes:
            alarm, joint = episode.alarm, episode.alarm.joint or "the robot"
            found.append((alarm.raised_at, standing.name, f"Alarm on {joint}: {wording.course(alarm)}"))
            if episode.ended_s is not None and not episode.repaired:
                found.append((timestamp(episode.ended_s), standing.name, f"The alarm on {joint} ended by itself"))
        found += [
            (timestamp(event.at.timestamp()), standing.name, f"{event.event.title()} of {event.joint or 'the robot'}")
            for event in standing.history.events
        ]
    return sorted(found, reverse=True)


def _without_shared_folder(diagnoses: list[Diagnosis]) -> list[Diagnosis]:
    """The folder that all the files are in tells the page's reader nothing."""
    folders = zip(*(diagnosis.file.split(os.sep)[:-1] for diagnosis in diagnoses), strict=False)  # noqa: PTH206
    shared = sum(len(names[0]) + 1 for names in takewhile(lambda names: len(set(names)) == 1, folders))
    return [
        replace(d, file=d.file[shared:], reason=d.reason and d.reason.replace(d.file, d.file[shared:]))
        for d in diagnoses
    ]
