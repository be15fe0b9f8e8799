"""A simulated fleet of cobots: which robot is judged against what, and what training may learn from."""

import re
from dataclasses import replace
from datetime import date, timedelta

import pandas as pd
import pytest

import jointdx
from jointdx.simulation import RIGS, simulate_recording

RIG = replace(RIGS["cobot-wear"], signals=("current", "position"), sample_rate=25, samples=250)
NAMES = "abcde"


def log(serial, seed, severity=0):
    return simulate_recording({"j2:friction": severity}, rig=RIG, robot=serial, payload_kg=1 + seed % 3, seed=seed)


def history(folder, name, serial, severities, **columns):
    """One recording a week."""
    rows = []
    for week, severity in enumerate(severities):
        path = folder / f"{name}-{week}-{severity}.parquet"
        pd.DataFrame(log(serial, 100 * serial + week, severity)).to_parquet(path)
        at = date(2026, 1, 1) + timedelta(weeks=week)
        rows.append({"file": str(path), "robot": name, "recorded_at": str(at), "sample_rate": 25} | columns)
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    return pd.concat(history(folder, name, n, [0] * 5, label="healthy") for n, name in enumerate(NAMES, 1))


@pytest.fixture(scope="module")
def model(healthy):
    return jointdx.train(healthy)


def test_a_failed_robot_is_found_with_or_without_its_name(model):
    for serial, name in enumerate(NAMES, 1):
        bare, named = (model.diagnose(log(serial, 900, 1), sample_rate=25, name=own) for own in (None, name.upper()))
        assert bare.abnormal_joints == named.abnormal_joints == ["j2"]
        assert (named.robot, named.warnings) == (name, [])
        assert named.friction["j2"].detectable < bare.friction["j2"].detectable


@pytest.mark.parametrize("serial", [77, 81])
def test_a_robot_that_arrives_failed_never_becomes_its_own_baseline(model, tmp_path, serial):
    found = jointdx.diagnose(model, history(tmp_path, "new", serial, [1] * 12))
    assert [each.abnormal_joints for each in found] == [["j2"]] * 12


def test_a_robot_that_is_failed_throughout_training_is_judged_against_its_siblings(healthy, tmp_path, caplog):
    model = jointdx.train(pd.concat([healthy, history(tmp_path, "worn", 6, [1] * 8, label="healthy")]))
    assert re.search("worn.* at j2", caplog.text)
    assert model.diagnose(log(6, 900, 1), sample_rate=25, name="worn").abnormal_joints == ["j2"]


def test_no_fault_is_named_on_healthy_robots_that_training_never_saw(healthy, tmp_path):
    model = jointdx.train(
        pd.concat([healthy, history(tmp_path, "b", 2, [0.25, 0.3, 0.4, 0.6, 1], label="j2:friction")])
    )
    found = jointdx.diagnose(model, [log(serial, serial) for serial in range(100, 120)], sample_rate=25)
    assert "fault" not in {each.status for each in found}
    assert model.diagnose(log(120, 1, 1), sample_rate=25).faults[0].joint == "j2"


def test_an_unlabelled_past_is_learned_from_before_it_drifts(tmp_path, caplog):
    past = history(tmp_path, "a", 1, [0] * 12 + [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1])
    model = jointdx.train(past)
    assert re.search("a began to change at j2 on 2026-03-(12|19|26)", caplog.text)
    assert [each.status for each in jointdx.diagnose(model, past[10:])] == ["healthy"] * 2 + ["anomaly"] * 8


@pytest.mark.parametrize(
    ("repaired", "span"), [("2026-02-01", "2026-01-01 to 2026-01-29"), ("2026-01-03", "2026-01-08 to 2026-02-19")]
)
def test_no_robot_is_learned_across_a_repair(tmp_path, caplog, repaired, span):
    (tmp_path / "events.csv").write_text(f"robot,at,event,joint\na,{repaired},repair,j2\n")
    jointdx.train(history(tmp_path, "a", 1, [0] * 8, label="healthy"), events=tmp_path / "events.csv")
    assert f"a has a failure or a repair, so it is learned from {span} only." in caplog.text
