"""Running a watch in a test, and what its verdicts should be."""

import base64
import json
import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import jointdx
from jointdx.live.fleet.file import build_fleet
from jointdx.live.service import Service
from tests.signals import RATE

PERIOD_S = 2.56
"""Two windows of the tests' model."""
AN_HOUR_AGO = float(int(time.time()) - 3600)


@contextmanager
def watching(model_file, home, *, name="arm", alerts=None, inbox_bytes=1 << 28, **robot):
    """A service for one robot, which also lists its ``verdicts`` and ``notices``, and has its ``source_state``."""
    table = {"model": str(model_file), "period_s": PERIOD_S, "lasting_s": 0} | robot
    fleet = build_fleet({"robots": {name: table}, "alerts": alerts or {}}, folder=home, origin="fleet.toml")
    verdicts, notices = [], []
    hear = {"on_verdict": verdicts.append, "on_alert": lambda alert: notices.append(alert.notice())}
    with Service(fleet, **hear, inbox_bytes=inbox_bytes) as service:
        service.verdicts, service.notices = verdicts, notices
        service.source_state = service.monitor.watchers[name].source_state
        yield service


def state_of(service):
    return service.standings()[0].state


def told(notices):
    return [(notice["event"], notice["kind"], notice["joint"]) for notice in notices]


def messages(frame, *, rows=100, start=AN_HOUR_AGO, rate=RATE, packed=False):
    def samples(column):
        return base64.b64encode(column.to_numpy("<f4").tobytes()).decode() if packed else column.tolist()

    parts = [frame.iloc[first : first + rows] for first in range(0, len(frame), rows)]
    return [
        json.dumps(
            {
                "start": start + part["time"].iloc[0],
                "sample_rate": rate,
                "channels": {name: samples(part[name]) for name in part if name != "time"},
            }
        )
        for part in parts
    ]


def assert_as_diagnosed(verdicts, model, file, *, periods, period_s=PERIOD_S):
    """Each verdict is what ``diagnose`` says of that span of the file."""
    starts = period_s * np.arange(periods)
    expected = jointdx.diagnose(model, pd.DataFrame({"file": str(file), "start": starts, "stop": starts + period_s}))
    assert [verdict.start_s - verdicts[0].start_s for verdict in verdicts] == pytest.approx(starts, abs=1e-3)
    for verdict, wanted in zip(verdicts, expected, strict=True):
        found = verdict.diagnosis
        assert (found.status, found.label) == (wanted.status, wanted.label)
        assert found.probabilities == pytest.approx(wanted.probabilities, abs=2e-4)
        assert (found.novelty or 0) == pytest.approx(wanted.novelty or 0, abs=2e-3)
        assert (found.joints or {}) == pytest.approx(wanted.joints or {}, abs=2e-3)
    assert {"healthy", "fault"} <= {wanted.status for wanted in expected}
