"""On made-up signals, where the size of every change is known."""

import numpy as np
import pytest

import jointdx
from tests.signals import RATE, cycling, in_a_row, labelled_frames, robot_frame


def healthy_frames(count, *, seed=0, **options):
    return [robot_frame("healthy", seed=1000 * seed + n, **options) for n in range(count)]


def with_tone(frame, channel, hertz, size=2.0):
    return frame.assign(**{channel: frame[channel] + size * np.sin(2 * np.pi * hertz * frame.time)})


@pytest.fixture(scope="module")
def model():
    return jointdx.train(healthy_frames(30))


def test_healthy_recordings_alone_name_the_joint_and_the_band(model):
    found = model.diagnose(robot_frame("j2:crack", seed=77))
    assert (found.status, found.abnormal_joints, found.faults) == ("anomaly", ["j2"], [])
    assert found.novelty == found.joints["j2"] > 1 > found.joints["j1"]
    first = found.evidence[0]
    assert (first.channel, first.unit) == ("j2.current", "Hz")
    assert first.low <= 140 <= first.high < first.low + 30
    assert first.value > first.healthy_high > 1 > first.healthy_low
    assert first.text in found.reason
    [spectrum] = found.spectra
    assert spectrum.edges[np.argmax(spectrum.change_db)] == pytest.approx(140, abs=15)


def test_the_evidence_gives_a_level_in_the_channels_own_unit(model):
    frame = robot_frame("healthy", seed=77)
    first = model.diagnose(frame.assign(**{"j1.current": frame["j1.current"] + 2})).evidence[0]
    assert (first.channel, first.measure, first.value) == ("j1.current", "level", pytest.approx(2, abs=0.2))


@pytest.mark.parametrize("groups", [5, 21])
def test_few_new_healthy_recordings_are_flagged_however_few_were_learned_from(groups):
    models = {seed: jointdx.train(healthy_frames(groups, seed=seed)) for seed in range(1, 7)}
    assert {model.diagnose(robot_frame("j2:crack", seed=77)).status for model in models.values()} == {"anomaly"}
    flagged = [
        found.status != "healthy"
        for seed, model in models.items()
        for found in jointdx.diagnose(model, healthy_frames(40, seed=seed + 10))
    ]
    assert np.mean(flagged) <= 0.03


def test_train_asks_for_more_groups_while_it_has_few():
    few, many = (jointdx.train(healthy_frames(count)).summary()["health"] for count in (5, 80))
    assert (few["groups"], many["groups"]) == (5, 80)
    assert few["allowance"] > 0.1 > many["allowance"]
    assert few["groups_wanted"] > 10
    assert many["groups_wanted"] == 0


def test_a_faulty_run_among_the_healthy_ones_is_named_and_does_not_hide_its_fault(caplog):
    model = jointdx.train([*healthy_frames(21), robot_frame("j2:crack", seed=50)])
    assert "recording 21 stands out from the other healthy recordings at j2" in caplog.text
    assert model.summary()["labels"]["healthy"]["recordings"] in (20, 21)
    assert model.diagnose(robot_frame("j2:crack", seed=51)).status == "anomaly"


@pytest.mark.parametrize("method", ["auto", "lda"])
def test_a_fault_unlike_any_in_training_is_an_anomaly_and_a_known_one_is_named(method):
    frames, labels = labelled_frames(12)
    model = jointdx.train(frames, labels=labels, method=method)
    known, healthy = robot_frame("j2:crack", seed=77), robot_frame("healthy", seed=77)
    assert [found.status for found in jointdx.diagnose(model, [healthy, known])] == ["healthy", "fault"]
    for frame in with_tone(healthy, "j2.vibration", 40), with_tone(healthy, "j2.current", 60):
        found = model.diagnose(frame)
        assert (found.status, found.abnormal_joints) == ("anomaly", ["j2"])
        assert found.label in model.labels


def test_without_healthy_training_data_there_is_novelty_but_no_joints():
    frames, labels = labelled_frames(12)
    model = jointdx.train(frames[12:], labels=labels[12:])
    known, odd = jointdx.diagnose(
        model, [frame := robot_frame("j2:crack", seed=77), with_tone(frame, "j1.vibration", 40)]
    )
    assert (known.status, known.joints, odd.status) == ("fault", None, "anomaly")


def test_an_anomaly_in_part_of_a_long_recording_is_found_with_its_time(model):
    found = model.diagnose(in_a_row(("healthy", 100), ("j1:pitting", 10), ("healthy", 100)))
    [span] = found.spans
    assert (found.status, found.abnormal_joints) == ("anomaly", ["j1"])
    assert (span.start_s, span.stop_s) == pytest.approx((100, 110), abs=1.3)


def test_a_long_recording_with_a_few_knocks_is_healthy(model):
    frame = in_a_row(("healthy", 600))
    for start in range(5000, len(frame), 40_000):
        frame.loc[start : start + 40, "j1.vibration"] *= 8
    assert model.diagnose(frame).status == "healthy"


def test_the_units_change_no_distance(model):
    scale = [1, 1e6, 1e-6, 1e6, 1e-6]
    scaled, frame = jointdx.train([frame * scale for frame in healthy_frames(30)]), robot_frame("j2:crack", seed=77)
    assert scaled.diagnose(frame * scale).joints == pytest.approx(model.diagnose(frame).joints, rel=0.01)


def test_a_new_load_on_a_cycle_is_no_fault_and_friction_under_it_is():
    def run(load, seed, friction=0.0):
        way = np.where(np.arange(600) % 200 < 100, 1, -1)
        return {"j1.current": 5 + friction + load * way + cycling(0.7, seed=seed, cycles=3)["j1.current"]}

    model = jointdx.train([run(load, n) for n in range(10) for load in (0.0, 0.6)], sample_rate=25)
    known, new, dry = jointdx.diagnose(model, [run(0.6, 50), run(1.5, 51), run(1.5, 52, friction=1)], sample_rate=25)
    assert (known.status, known.new_conditions) == ("healthy", [])
    assert (new.status, dry.status) == ("healthy", "anomaly")
    assert "load in j1.current" in new.new_conditions[0]


def test_warmth_that_explains_a_level_is_no_fault():
    def run(celsius, seed, *, level=None):
        frame = robot_frame("healthy", seed=seed)
        shift = -0.1 * (celsius if level is None else level)
        return frame.assign(**{"j1.current": frame["j1.current"] + shift, "j1.temperature": float(celsius)})

    model = jointdx.train([run(20 + n, n) for n in range(30)])
    warm, dragging = jointdx.diagnose(model, [run(45, 50), run(45, 51, level=25)])
    assert (warm.status, dragging.status) == ("healthy", "anomaly")
    hot = model.diagnose(run(75, 52, level=64))
    assert (hot.status, hot.new_conditions) == ("healthy", ["The temperature of j1 is 75, and training saw 20 to 49."])
    assert model.diagnose(run(120, 53, level=64)).status == "cannot_judge"


def test_a_change_that_few_and_varied_recordings_cannot_settle_is_not_healthy():
    def run(size, seed):
        return with_tone(robot_frame("healthy", seed=seed), "j2.current", 140, size)

    model = jointdx.train([run(size, seed) for seed, size in enumerate([0, 0, 0.8])])
    assert model.diagnose(run(0, 10)).status == "healthy"
    assert model.diagnose(run(4, 11)).status != "healthy"


def test_one_long_healthy_log_is_enough():
    model = jointdx.train([robot_frame("healthy", samples=int(60 * RATE))])
    new = [robot_frame(label, seed=5, samples=4096) for label in ("healthy", "j1:pitting")]
    assert [found.status for found in jointdx.diagnose(model, new)] == ["healthy", "anomaly"]


def test_too_little_to_show_any_variation_is_refused():
    with pytest.raises(jointdx.InputError, match="too little to show how healthy running varies"):
        jointdx.train([robot_frame("healthy", samples=12)])
