import re
import tracemalloc

import numpy as np
import pytest
from scipy.signal import resample

import jointdx
from jointdx.diagnosis import Fault
from jointdx.methods.interface import HeldOut
from jointdx.model.calibration import calibrate
from jointdx.model.timeline import Timeline
from jointdx.model.verdict import verdict
from jointdx.robot import Robot
from jointdx.signal.probabilities import softmax
from tests.signals import in_a_row, labelled_frames, robot_frame

HEALTHY = in_a_row(("healthy", 60))
STRETCH_S = 512 / 400


def test_a_fault_names_its_joint(model):
    found = model.diagnose(robot_frame("j2:crack", seed=50))
    assert (found.status, found.label) == ("fault", "j2:crack")
    assert found.faults == [Fault("j2", "crack", found.confidence)]
    assert sum(found.probabilities.values()) == pytest.approx(1, abs=1e-3)


def test_a_long_healthy_recording_has_no_spans(model):
    found = model.diagnose(in_a_row(("healthy", 1200)))
    assert (found.status, found.faults, found.spans, found.reason) == ("healthy", [], [], None)


def test_faults_in_parts_of_a_long_recording_outrank_the_health_around_them(model):
    parts = ("healthy", 300), ("j1:pitting", 60), ("healthy", 200), ("j2:crack", 40), ("healthy", 100)
    found = model.diagnose(in_a_row(*parts))
    assert (found.status, found.label) == ("fault", "j1:pitting")
    assert [span.label for span in found.spans] == ["j1:pitting", "j2:crack"]
    assert [t for s in found.spans for t in (s.start_s, s.stop_s)] == pytest.approx([300, 360, 560, 600], abs=STRETCH_S)
    assert [fault.joint for fault in found.faults] == ["j1", "j2"]


def test_scoring_in_small_batches_on_threads_changes_no_answer(model, monkeypatch):
    recording = in_a_row(("healthy", 20), ("j2:crack", 10))
    alone = model.diagnose(recording)
    monkeypatch.setattr("jointdx.methods.batches._BATCH_VALUES", 5000)
    shared = model.diagnose(recording)
    assert (shared.label, [span.start_s for span in shared.spans]) == ("j2:crack", [alone.spans[0].start_s])
    assert shared.probabilities | shared.joints == pytest.approx(alone.probabilities | alone.joints, abs=1e-3)


def test_a_passing_knock_is_no_fault(model):
    assert model.diagnose(in_a_row(("healthy", 100), ("j1:pitting", 1.5), ("healthy", 100))).status == "healthy"


def test_a_few_windows_of_fault_in_an_hour_are_found(model):
    assert model.diagnose(in_a_row(("healthy", 1800), ("j2:crack", 10), ("healthy", 1800))).label == "j2:crack"


def test_a_span_does_not_claim_a_long_rest(model):
    frame = in_a_row(("j2:crack", 260))
    frame.iloc[30 * 400 : 230 * 400, 1:] = 0.0
    spans = model.diagnose(frame).spans
    assert [t for span in spans for t in (span.start_s, span.stop_s)] == pytest.approx([0, 30, 230, 260], abs=STRETCH_S)


def test_one_empty_cell_does_not_cost_the_verdict(model):
    assert model.diagnose(changed("j1.current", np.nan, slice(100, 101), HEALTHY[:600])).status == "healthy"


def test_the_sample_rate_does_not_give_the_label_away():
    rng = np.random.default_rng(0)
    slow = [jointdx.read(rng.normal(size=2000), sample_rate=1000) for _ in range(30)]
    fast = [jointdx.read(resample(rng.normal(size=2000), 4000), sample_rate=2000) for _ in range(30)]
    evaluation = jointdx.evaluate(slow + fast, labels=["healthy"] * 30 + ["worn"] * 30)
    assert evaluation.scores[0].balanced_accuracy < 0.7


def test_a_faults_probability_sums_the_labels_that_hold_it():
    timeline = Timeline(3)
    timeline.add(np.array([0.1, 0.3, 0.6]), start_s=0, stop_s=1, weight=1)
    found = verdict("a", timeline.segments(), ["healthy", "j1:a", "j1:a+j2:b"])
    assert found.faults == [Fault("j1", "a", 0.9), Fault("j2", "b", 0.6)]


def changed(column, value, rows=slice(None), frame=HEALTHY):
    frame = frame.copy()
    frame.iloc[rows, frame.columns.get_loc(column)] = value
    return frame


UNJUDGEABLE = {
    "too short": HEALTHY[:40],
    "lacks j2.current": HEALTHY.drop(columns="j2.current"),
    "j1.current is flat": changed("j1.current", 0.0),
    "j2.vibration is flat": changed("j2.vibration", 0.0, slice(-1000, None)),
    "j2.current is flat": changed("j2.current", 3.0, slice(5000, 15_000)),
    "j1.vibration is flat": changed("j1.vibration", 0.0, slice(0, 400), HEALTHY[:512]),
    "j2.current has no value": changed("j2.current", np.nan),
    "j1.current has no value": changed("j1.current", np.inf, slice(8000, None)),
    "gaps": HEALTHY[np.arange(len(HEALTHY)) % 50 < 45],
    "at rest": HEALTHY * [1, 0.02, 0.02, 0.02, 0.02],
    "j2.current repeats its values": changed("j2.current", HEALTHY["j2.current"].to_numpy()[::5].repeat(5)),
    "sampled at 200 Hz": HEALTHY[::2],
}


@pytest.mark.parametrize("cause", UNJUDGEABLE)
def test_what_cannot_be_judged_is_never_healthy(model, cause):
    found = model.diagnose(UNJUDGEABLE[cause])
    assert (found.status, found.label, found.confidence) == ("cannot_judge", None, None)
    assert cause in found.reason


def test_a_fault_stands_though_a_sensor_dies_later(model):
    found = model.diagnose(changed("j1.vibration", 0.0, slice(9000, None), in_a_row(("j2:crack", 60))))
    assert found.label == "j2:crack"
    assert "j1.vibration is flat" in found.warnings[0]


@pytest.mark.parametrize("gain", [1000, 0.001])
def test_a_channel_in_other_units_is_named(model, gain):
    found = model.diagnose(changed("j1.vibration", gain * HEALTHY["j1.vibration"]))
    assert found.status == "cannot_judge"
    assert re.search("j1.vibration is .* so its unit seems to have changed", found.reason)


def moving(frame):
    command = np.sin(5 * frame.time)
    return frame.assign(**{"j1.position_setpoint": command, "j1.position": command + frame["j1.vibration"] / 100})


@pytest.fixture(scope="module")
def tracking_model():
    frames, labels = labelled_frames()
    return jointdx.train([moving(frame) for frame in frames], labels=labels)


@pytest.mark.parametrize("rows", [slice(None), slice(40_000, 44_000)])
def test_a_flat_angle_under_a_moving_command_is_a_stuck_joint_and_not_a_dead_channel(tracking_model, rows):
    found = tracking_model.diagnose(changed("j1.position", 0.0, rows, moving(in_a_row(("healthy", 300)))))
    assert found.status in ("anomaly", "fault")
    assert "stuck joint" in " ".join(found.warnings)


def test_an_angle_that_is_a_copy_of_its_command_cannot_be_judged(tracking_model):
    frame = moving(HEALTHY)
    found = tracking_model.diagnose(frame.assign(**{"j1.position": frame["j1.position_setpoint"]}))
    assert "j1.position_error is flat" in found.reason


def test_rests_in_a_long_log_are_left_out_of_the_verdict(model):
    log = in_a_row(("j2:crack", 200), ("healthy", 60))
    log.iloc[:80_000, 1:] *= 0.02
    found = model.diagnose(log)
    assert found.status == "healthy"
    assert "at rest" in found.warnings[0]


def test_an_unplugged_sensor_that_still_has_noise_is_never_healthy(model):
    found = model.diagnose(changed("j2.vibration", HEALTHY["j2.vibration"] / 10))
    assert found.status != "healthy"


def test_frozen_encoders_under_swinging_currents_are_no_rest():
    def swinging(frame):
        swing = np.sin(5 * frame.time)
        return frame.assign(**{"j1.position": swing, "j1.current": frame["j1.current"] + 20 * swing})

    frames, labels = labelled_frames()
    model = jointdx.train([swinging(frame) for frame in frames], labels=labels)
    found = model.diagnose(changed("j1.position", 0.0, slice(4000, None), swinging(HEALTHY)))
    assert found.status != "healthy"
    assert "stand still while j1.current swings" in found.warnings[0]


def test_a_slightly_slower_recording_is_refused_and_not_blamed(model):
    found = model.diagnose(robot_frame("healthy", samples=4000, rate=390))
    assert found.status == "cannot_judge" and "sampled at 390 Hz, and the model at 400 Hz" in found.reason
    assert model.diagnose(robot_frame("healthy", samples=4000, rate=398)).status == "healthy"


def test_a_faster_recording_is_resampled(model):
    assert model.diagnose(robot_frame("j2:crack", seed=3, samples=3000, rate=500)).label == "j2:crack"


def test_the_model_keeps_its_robot_file(tmp_path):
    def as_logged(frame):
        return frame.drop(columns="time").rename(columns={"j1.current": "I_A1"})

    frames, labels = labelled_frames()
    robot = Robot(columns={"I_A1": "j1.current"})
    jointdx.train([*map(as_logged, frames)], labels=labels, robot=robot, sample_rate=400).save(tmp_path / "m.jdx")
    as_logged(robot_frame("j1:pitting", seed=60)).to_csv(tmp_path / "today.csv", index=False)
    assert jointdx.load_model(tmp_path / "m.jdx").diagnose(jointdx.read(tmp_path / "today.csv")).label == "j1:pitting"


def test_memory_does_not_grow_with_the_recording(model, tmp_path):
    peaks = []
    for seconds in 1500, 6000:
        in_a_row(("healthy", seconds)).astype("float64").to_parquet(tmp_path / "long.parquet", use_dictionary=False)
        tracemalloc.start()
        model.diagnose(tmp_path / "long.parquet")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 3))
    labels = (softmax(scores).cumsum(1) < rng.random((5000, 1))).sum(1)
    assert calibrate(HeldOut(4 * scores, labels, np.arange(5000))).temperature == pytest.approx(4, rel=0.1)


def test_no_fault_is_named_on_weak_evidence():
    # Four names for one fault leave each at about a quarter.
    names = [
        label if label == "healthy" else f"j2:kind_{n % 4}" for n, label in enumerate(["healthy"] * 8 + ["x"] * 24)
    ]
    frames = [robot_frame("healthy" if name == "healthy" else "j2:crack", seed=n) for n, name in enumerate(names)]
    found = jointdx.diagnose(
        jointdx.train(frames, labels=names), [robot_frame("j2:crack", seed=n) for n in range(50, 56)]
    )
    assert [each.status for each in found] == ["anomaly" if each.confidence < 1 / 3 else "fault" for each in found]
    assert "anomaly" in {each.status for each in found}
