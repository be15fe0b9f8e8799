"""The report's figures, drawn from the history."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jointdx.channels import evidence_rows, joint_of
from jointdx.diagnosis import Evidence, Spectrum
from jointdx.live.alerts.alert import Alert
from jointdx.live.history.tables import History, Signal
from jointdx.report.figures import lines
from jointdx.report.health_figures import Mark, spectrum_figure, trend_figure
from jointdx.report.page import Picture

_RECENT_VERDICTS = 360
_LEAST_HOURS = 3
_ALERTS_MARKED = 200
_SENTENCES_SHOWN, _FIGURES_SHOWN = 6, 2
_ROWS_SHOWN = 4096


class Shown(NamedTuple):
    sentences: list[str]
    pictures: list[Picture]


def trends(history: History, robot: str) -> list[Picture]:
    marks = [Mark("repair", repair.at_s) for repair in history.repairs(robot)]
    for alert in history.alerts_of(robot, at_most=_ALERTS_MARKED):
        if alert.kind == "change":
            marks += [Mark("onset", alert.since_s), Mark("alarm", alert.raised_s)]
    recent = {verdict.stop_s: verdict.joints or {} for verdict in history.verdicts(robot, at_most=_RECENT_VERDICTS)}
    pictures = [_trend(recent, marks, title="The latest verdicts")] if any(recent.values()) else []
    if len(hourly := history.hourly_means(robot)) >= _LEAST_HOURS:
        pictures.append(_trend(hourly, marks, title="Hourly means"))
    return pictures


def evidence(diagnosis: Mapping[str, Any], *, joint: str | None = None) -> Shown:
    """From a diagnosis as it is stored. With no ``joint``, for all that are abnormal."""
    items = [Evidence(**item) for item in diagnosis["evidence"] if joint in (None, item["joint"])]
    spectra = [Spectrum(**spectrum) for spectrum in diagnosis["spectra"] if joint in (None, spectrum["joint"])]
    return Shown(
        [item.text for item in items[:_SENTENCES_SHOWN]],
        [spectrum_figure(spectrum, items) for spectrum in spectra[:_FIGURES_SHOWN]],
    )


def evidence_of_alert(history: History, alert: Alert, signals: Sequence[Signal]) -> Shown:
    """From the last period that showed the change, with the signal that moved most."""
    last = next((signal for signal in reversed(signals) if signal.shows_it), None)
    if last is None or not (npz := history.signal_npz(last.id)):
        return Shown([], [])
    with np.load(io.BytesIO(npz)) as kept:
        channels, values, time_s = kept["channels"].tolist(), kept["values"], kept["time_s"][:_ROWS_SHOWN]
    candidates = [item["channel"] for item in last.diagnosis["evidence"]]
    candidates += [channels[row] for row in evidence_rows(channels)]
    shown = evidence(last.diagnosis, joint=alert.joint)
    if channel := next((c for c in candidates if c in channels and alert.joint in (None, joint_of(c))), None):
        series = {channel: values[channels.index(channel), :_ROWS_SHOWN]}
        shown.pictures.append(lines(time_s, series, title=f"{channel}, as logged", axes_names=("time, s", "")))
    return shown


def _trend(points: Mapping[float, Mapping[str, float]], marks: Sequence[Mark], *, title: str) -> Picture:
    """``points`` maps a time to each joint's distance, and has none where the robot wasn't judged."""
    joints = sorted({joint for distances in points.values() for joint in distances})
    series = {joint: [distances.get(joint, math.nan) for distances in points.values()] for joint in joints}
    first_s = min(points)
    return trend_figure(list(points), series, [mark for mark in marks if mark.at_s >= first_s], title=title)
