import struct

import numpy as np
import pandas as pd
import pytest

import jointdx
from tests.live.servers import HOST, Controller, until
from tests.live.watching import assert_as_diagnosed, state_of, told, watching

# What Universal Robots' own Python client, version 2.7.12, sent to the stand-in for these fields at 125 Hz.
MAKERS_REQUESTS = [
    b"\x00\x05V\x00\x02",
    b"\x00\x03v",
    b"\x002O@_@\x00\x00\x00\x00\x00timestamp,actual_current,target_current",
    b"\x00\x03S",
]


def ur_log(*, healthy, worn=0, seed=0):
    """At 125 Hz. In the worn rows, joint 2 draws a tone that its controller didn't expect."""
    rng, rows = np.random.default_rng(seed), healthy + worn
    columns = {"timestamp": 5000 + np.arange(rows) / 125}
    for joint in range(6):
        columns[f"target_current_{joint}"] = rng.normal(size=rows)
        tone = np.sin(1.9 * np.arange(rows)) * (np.arange(rows) >= healthy) * (joint == 1)
        columns[f"actual_current_{joint}"] = columns[f"target_current_{joint}"] + 0.3 * rng.normal(size=rows) + tone
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def ur_model(tmp_path_factory):
    logs = [ur_log(healthy=250 * (n % 2), worn=250 * (1 - n % 2), seed=n + 1) for n in range(16)]
    path = tmp_path_factory.mktemp("ur") / "ur.jdx"
    jointdx.train(logs, labels=["j2:wear", "healthy"] * 8).save(path)
    return path


def test_a_controller_gets_the_verdicts_of_diagnose_and_is_only_asked_for_outputs(ur_model, tmp_path):
    log = ur_log(healthy=1300, worn=1950)
    log.to_csv(tmp_path / "log.csv", index=False)
    with Controller(log) as controller:
        controller.extra = controller.package("U", b"\x01 too short")
        with watching(ur_model, tmp_path, rtde=f"{HOST}:{controller.port}", period_s=5.2) as service:
            until(lambda: len(service.verdicts) == 5)
            controller.stop()
    assert_as_diagnosed(service.verdicts, ur_model, tmp_path / "log.csv", periods=5, period_s=5.2)
    assert told(service.notices) == [("raised", "change", "j2")]
    assert service.source_state.dropped["malformed"] == 1
    assert controller.received == MAKERS_REQUESTS


def test_a_robot_that_restarts_is_silent_and_then_judged_again(ur_model, tmp_path):
    with Controller(ur_log(healthy=520), major=5) as controller:
        address = f"{HOST}:{controller.port}"
        with watching(ur_model, tmp_path, rtde=address, period_s=2.08, silent_s=0.5) as service:
            until(lambda: len(service.verdicts) == 2)
            controller.stop()
            until(lambda: state_of(service) == "silent")
            controller.frame = controller.frame.assign(timestamp=controller.frame["timestamp"] - 4990)
            controller.start()
            until(lambda: len(service.verdicts) == 4 and ("cleared", "silent", None) in told(service.notices))
            controller.stop()
    assert [verdict.status for verdict in service.verdicts] == ["healthy"] * 4
    assert service.verdicts[2].start_s >= service.verdicts[1].stop_s - 1e-6
    assert struct.unpack_from(">d", controller.received[2], 3) == (125,)


def test_a_field_that_the_controller_lacks_is_named(ur_model, tmp_path):
    with (
        Controller(ur_log(healthy=10).filter(regex="timestamp|actual")) as controller,
        watching(ur_model, tmp_path, rtde=f"{HOST}:{controller.port}") as service,
    ):
        until(lambda: service.verdicts)
        assert state_of(service) == "unjudged"
    assert "doesn't give target_current" in service.verdicts[0].diagnosis.reason


def test_the_makers_client_reads_the_stand_in():
    client = pytest.importorskip("rtde.rtde", reason="Universal Robots publishes its client on no package registry")
    log = ur_log(healthy=50)
    with Controller(log) as controller:
        link = client.RTDE(HOST, controller.port)
        link.connect()
        assert link.get_controller_version() == (3, 15, 8, 106339)
        fields = ["timestamp", "actual_current", "target_current"]
        assert link.send_output_setup(fields, ["DOUBLE", "VECTOR6D", "VECTOR6D"], 125)
        assert link.send_start()
        last = until(lambda: (state := link.receive_buffered()) and state.timestamp == log["timestamp"][49] and state)
        link.disconnect()
    assert last.actual_current == [log[f"actual_current_{joint}"][49] for joint in range(6)]
    assert controller.received == MAKERS_REQUESTS
