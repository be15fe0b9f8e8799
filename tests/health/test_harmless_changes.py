"""What a logger does to a simulated cobot's log changes no verdict, or is named as the logger's doing."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jointdx
from jointdx.robot import Robot
from jointdx.simulation import RIGS, simulate_recording

RIG = RIGS["cobot-wear"]
FAILED = {"j2:friction": 1}


def log(faults=None, *, seed=700, seconds=10, rig=RIG, **conditions):
    rig = replace(rig, samples=round(seconds * rig.sample_rate))
    frame = pd.DataFrame(simulate_recording(faults, rig=rig, seed=seed, **{"payload_kg": 2} | conditions))
    return frame.assign(time=np.arange(len(frame)) / rig.sample_rate)


def changed(frame, pattern, change):
    return frame.assign(**{name: change(frame[name]) for name in frame.filter(regex=pattern)})


def wrapped(frame):
    """Every angle works round half a turn, and is logged from −π to π."""
    return changed(frame, "position", lambda angle: (angle + 2 * np.pi) % (2 * np.pi) - np.pi)


@pytest.fixture(scope="module")
def training():
    return [log(seed=n, payload_kg=1 + n % 4) for n in range(24)]


@pytest.fixture(scope="module")
def model(training):
    return jointdx.train(training, robot=RIG.robot)


def with_a_wild(pattern, value):
    return lambda frame, rng: changed(frame, pattern, lambda own: own.mask(own.index == rng.integers(1000), value))


HARMLESS = {
    "jitter": lambda frame, rng: frame.assign(time=frame.time + rng.uniform(-0.1, 0.1, len(frame)) / RIG.sample_rate),
    "sparse angles": lambda frame, _: changed(frame, "position$", lambda angle: angle.where(angle.index % 4 == 0)),
    "rounding": lambda frame, _: changed(frame, "position", lambda angle: angle.round(4)),
    "wrapping": lambda frame, _: changed(frame, "position", lambda angle: angle % (2 * np.pi)),
    "wild temperature": with_a_wild("j2.temperature", 6553.5),
    "wild current": with_a_wild("j3.current", 32.0),
    "lost rows": lambda frame, rng: frame.drop(rng.choice(frame.index[1::9], 4)),
    "flag": lambda frame, _: frame.assign(Robot_ProtectiveStop=0),
    "velocity": lambda frame, _: frame.rename(columns=lambda name: name.replace("speed", "velocity")),
    "column order": lambda frame, rng: frame[rng.permutation(frame.columns)],
}


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_change_leaves_a_healthy_log_healthy(model, name):
    assert model.diagnose(HARMLESS[name](log(), np.random.default_rng(0))).status == "healthy"


@settings(max_examples=20)
@given(st.sets(st.sampled_from(sorted(HARMLESS)), min_size=2), st.floats(0.1, 1.2), st.booleans(), st.integers(0, 99))
def test_several_harmless_changes_and_longer_waits_change_no_status(model, names, wait_s, has_failed, seed):
    rig, rng = replace(RIG, task=replace(RIG.task, dwell_s=(wait_s, wait_s))), np.random.default_rng(seed)
    frame = log(FAILED if has_failed else None, seed=700 + seed % 3, rig=rig)
    for name in (name for name in HARMLESS if name in names):
        frame = HARMLESS[name](frame, rng)
    found = model.diagnose(frame)
    assert (found.status, found.abnormal_joints) == (("anomaly", ["j2"]) if has_failed else ("healthy", []))


def test_a_log_four_times_as_fast_and_one_with_no_tool_are_healthy(model):
    logs = [log(rig=replace(RIG, sample_rate=4 * RIG.sample_rate)), log(payload_kg=0)]
    assert [found.status for found in jointdx.diagnose(model, logs)] == ["healthy"] * 2


def test_angles_that_wrap_in_training_too_hide_no_wear(training):
    model = jointdx.train([*map(wrapped, training[:12])])
    logs = [wrapped(log(faults, seed=seed)) for seed in (700, 701) for faults in (None, {"j2:friction": 0.4})]
    assert [found.abnormal_joints for found in jointdx.diagnose(model, logs)] == [[], ["j2"]] * 2


def swapped(frame, signal):
    return frame.rename(columns={f"j2.{signal}": f"j3.{signal}", f"j3.{signal}": f"j2.{signal}"})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda frame: changed(frame, "current", lambda own: 1000 * own), "current is .* unit"),
        (lambda frame: changed(frame, "current", lambda own: 10 * own), "current is .* unit"),
        (lambda frame: changed(frame, "current", lambda own: own / 10), "current is .* unit"),
        (lambda frame: changed(frame, "position|speed", np.degrees), "(position|speed).* is .* unit"),
        (lambda frame: changed(frame, "position|speed", np.radians), "(position|speed).* is .* unit"),
        (lambda frame: changed(frame, "j2.current", np.negative), "sign of the effort columns of j2"),
        (lambda frame: changed(frame, "j3.(position|speed)", np.negative), "sign of the angle .* of j3"),
        (lambda frame: swapped(frame, "current"), "j2 and j3 are swapped"),
    ],
)
def test_a_change_of_the_logger_is_named_and_no_joint_is_blamed(model, change, cause):
    found = model.diagnose(change(log()))
    assert (found.status, found.abnormal_joints) == ("cannot_judge", [])
    assert re.search(cause, found.reason)


def test_a_joint_that_seizes_is_not_put_down_to_the_logger(model):
    logs = [log(seed=seed) for seed in (700, 701, 702)]
    seizing = [changed(own, "j4.current", lambda i, own=own: i + 3 * np.tanh(own["j4.speed"] / 0.02)) for own in logs]
    assert [found.abnormal_joints for found in jointdx.diagnose(model, seizing)] == [["j4"]] * 3


def test_declared_units_are_converted(model):
    frame = changed(changed(log(FAILED), "current", lambda own: 1000 * own), "position|speed", np.degrees)
    frame = changed(frame, "temperature", lambda celsius: 1.8 * celsius + 32)
    units = {"current": "mA", "angle": "°", "speed": "deg/s", "temperature": "°F"}
    [found] = jointdx.diagnose(model, frame, robot=Robot.from_dict({"units": units}, origin="The test"))
    assert found.joints == pytest.approx(model.diagnose(log(FAILED)).joints, abs=0.02)


@pytest.mark.parametrize(("seconds", "start_s", "stop_s"), [(60, 48, 60), (200, 100, 116)])
def test_a_joint_that_fails_for_a_while_is_found(model, seconds, start_s, stop_s):
    healthy, failed = (log(faults, seconds=seconds) for faults in (None, FAILED))
    assert model.diagnose(healthy).status == "healthy"
    found = model.diagnose(healthy.mask(healthy.time.between(start_s, stop_s), failed))
    assert found.abnormal_joints == ["j2"]
    assert found.spans[0].start_s < stop_s
    assert found.spans[-1].stop_s > start_s


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda frame: frame, None),
        (lambda frame: frame[:20], "too_short"),
        (lambda frame: frame.drop(columns="j2.current"), "mismatch"),
        (lambda frame: frame.assign(**{"j2.current": 0.0}), "dead_channel"),
        (lambda frame: changed(frame, r"j\d", lambda own: own[0] * ("speed" not in own.name)), "at_rest"),
        (lambda frame: changed(frame, "current", lambda own: 1000 * own), "logger_changed"),
        (lambda frame: changed(frame, "j2.current", lambda own: 1.5 * own), "joint_changed"),
    ],
)
def test_each_reason_has_its_code(model, change, code):
    assert model.diagnose(change(log())).reason_code == code
