"""The report's figures, drawn from the history."""

import io
import threading
from collections.abc import Sequence

import numpy as np

from jointdx.channels import evidence_rows, joint_of
from jointdx.live.alerts import Alert
from jointdx.live.history import History, Signal
from jointdx.live.verdicts import Verdict
from jointdx.report.figures import lines
from jointdx.report.page import Picture

_RECENT_VERDICTS = 360
_CHANNELS_SHOWN = 4
_ROWS_SHOWN = 4096
# Matplotlib's settings are global.
_drawing = threading.Lock()


def trends(history: History, robot: str) -> list[Picture]:
    return []


def evidence(verdict: Verdict | None) -> list[Picture]:
    return []


def of_alert(history: History, alert: Alert, signals: Sequence[Signal]) -> list[Picture]:
    """The blamed joint's signals, in the last period that showed the change."""
    shown = [signal for signal in signals if signal.shows_it]
    if not shown or not (npz := history.signal_npz(shown[-1].id)):
        return []
    with np.load(io.BytesIO(npz)) as kept:
        channels, values, time_s = kept["channels"].tolist(), kept["values"], kept["time_s"][:_ROWS_SHOWN]
    rows = [row for row in evidence_rows(channels) if alert.joint in (None, joint_of(channels[row]))]
    with _drawing:
        return [
            lines(time_s, {channels[row]: values[row, :_ROWS_SHOWN]}, title=channels[row], axes_names=("time, s", ""))
            for row in rows[:_CHANNELS_SHOWN]
        ]
