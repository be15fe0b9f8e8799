"""On the simulated robot, whose fault orders follow from its tooth counts."""

from dataclasses import replace

import numpy as np
import pytest

import jointdx
from jointdx.simulation import RIGS, simulate_recording

RIG = replace(RIGS["wear"], signals=("current", "torque", "position", "temperature"))
# For 12 sun teeth, 42 planet teeth, 40 pins and 2 crankshafts.
SUN_ORDER, PLANET_ORDER = 280, 40


def recordings(count, faults=None, *, rig=RIG, first_seed=500, **conditions):
    return [simulate_recording(faults, rig=rig, seed=first_seed + n, **conditions) for n in range(count)]


@pytest.fixture(scope="module")
def training():
    return recordings(50, first_seed=0)


@pytest.fixture(scope="module")
def model(training):
    return jointdx.train(training, robot=RIG.robot)


@pytest.mark.parametrize(
    ("fault", "order", "part"),
    [("j2:sun_pitting", SUN_ORDER, "sun_tooth"), ("j3:planet_crack", PLANET_ORDER, "planet_tooth")],
)
def test_the_first_evidence_names_the_damaged_part_and_holds_its_order(model, fault, order, part):
    for found in jointdx.diagnose(model, recordings(4, {fault: 0.9})):
        first = found.evidence[0]
        assert (found.status, first.joint, first.unit) == ("anomaly", fault[:2], "order")
        assert part in first.source
        assert np.ceil(first.low / order) * order <= first.high
        assert order in found.spectra[0].marks.values()


def test_without_a_robot_file_a_narrow_band_holds_a_harmonic(training):
    model = jointdx.train(training, sample_rate=RIG.sample_rate)
    for found in jointdx.diagnose(model, recordings(3, {"j2:sun_pitting": 0.9}), sample_rate=RIG.sample_rate):
        band = next(item for item in found.evidence if item.unit == "order")
        middle = (band.low + band.high) / 2
        assert band.high - band.low < SUN_ORDER / 10
        assert abs(middle - SUN_ORDER * round(middle / SUN_ORDER)) <= band.high - band.low


def test_angles_in_degrees_give_the_same_orders(training, model):
    def in_degrees(recording):
        return {name: np.degrees(x) if name.endswith("position") else x for name, x in recording.items()}

    [faulty] = recordings(1, {"j2:sun_pitting": 0.9})
    found = jointdx.train([*map(in_degrees, training)], robot=RIG.robot).diagnose(in_degrees(faulty))
    first, in_radians = found.evidence[0], model.diagnose(faulty).evidence[0]
    assert (first.source, first.low, first.value) == (
        "sun_tooth",
        in_radians.low,
        pytest.approx(in_radians.value, rel=0.05),
    )


@pytest.mark.parametrize(
    ("word", "change"),
    [
        ("load", {"payload_kg": 12}),
        ("speed", {"rig": replace(RIG, task=replace(RIG.task, speed_deg_s=(30, 40)))}),
    ],
)
def test_new_conditions_are_said_and_are_no_fault(model, word, change):
    found = jointdx.diagnose(model, recordings(6, **change))
    assert sum(each.status == "healthy" for each in found) >= 5
    assert sum(any(word in sentence for sentence in each.new_conditions) for each in found) >= 5


def test_poses_that_training_never_saw_are_no_fault(model):
    found = jointdx.diagnose(model, recordings(6, rig=replace(RIG, task=replace(RIG.task, travel_deg=(120, 140)))))
    assert sum(each.status == "healthy" for each in found) >= 5


def test_a_saved_model_answers_as_it_did_in_memory(model, tmp_path):
    [faulty] = recordings(1, {"j2:sun_pitting": 0.9})
    model.save(tmp_path / "m.jdx")
    assert jointdx.load_model(tmp_path / "m.jdx").diagnose(faulty) == model.diagnose(faulty)


@pytest.mark.parametrize(("channel", "value"), [("j6.temperature", -273), ("j6.position", 0)])
def test_what_is_odd_at_one_joint_does_not_blind_the_others(model, channel, value):
    healthy, faulty = (recordings(1, faults)[0] for faults in (None, {"j3:planet_crack": 0.9}))
    found, cracked = (model.diagnose(each | {channel: np.full(RIG.samples, value)}) for each in (healthy, faulty))
    assert "j6" in found.unjudged_joints or "j6" in found.reason
    assert "j3" in cracked.abnormal_joints


def test_a_joint_with_only_an_angle_is_not_vouched_for(training, caplog):
    lean = [{name: x for name, x in each.items() if name[:2] == "j1" or name == "j2.position"} for each in training]
    found = jointdx.train(lean[1:], sample_rate=RIG.sample_rate).diagnose(lean[0], sample_rate=RIG.sample_rate)
    assert list(found.joints) == ["j1"]
    assert "No current, torque, vibration or set-point" in found.unjudged_joints["j2"]
    assert "of j2, which won't be judged" in caplog.text


def test_part_of_a_move_is_no_anomaly(model):
    for samples in round(model.min_duration_s * RIG.sample_rate), 3 * RIG.samples // 4:
        clips = [{name: values[:samples] for name, values in each.items()} for each in recordings(12)]
        assert sum(found.status == "anomaly" for found in jointdx.diagnose(model, clips)) <= 1
