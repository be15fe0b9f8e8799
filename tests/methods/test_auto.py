import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

import jointdx
from jointdx.labels import faults_of
from jointdx.methods.auto.discriminant import _solve_ridge
from jointdx.methods.auto.joints import joint_states
from jointdx.methods.auto.kernel import fit_broad_kernel, kernel_scores
from jointdx.methods.auto.order_bands import order_bands
from jointdx.recording import Stretch
from jointdx.reducers import RVReducer
from jointdx.robot import Robot
from tests.signals import cycling

BUMPS = {"healthy": 0.5, "j1:early": 0.65, "j1:late": 0.8}


def train_on_cycles(cycles, *, length=200, rate=25):
    labels = list(BUMPS) * 5
    runs = [cycling(BUMPS[x], seed=n, cycles=cycles, start=37 * n, length=length) for n, x in enumerate(labels)]
    return jointdx.train(runs, labels=labels, sample_rate=rate)


@pytest.mark.parametrize("cycles", [1, 3.4])
def test_a_recording_that_starts_mid_cycle_gets_the_same_label(cycles):
    model = train_on_cycles(cycles)
    assert model.summary()["cycle_s"] == 8
    for label, bump in BUMPS.items():
        runs = [cycling(bump, seed=100 + start, cycles=1, start=start) for start in range(0, 200, 23)]
        assert {found.label for found in jointdx.diagnose(model, runs)} == {label}


def test_a_slow_signal_needs_about_one_cycle():
    model = train_on_cycles(3)
    assert model.diagnose(cycling(0.65, seed=0, cycles=0.95)).label == "j1:early"
    assert "too short" in model.diagnose(cycling(0.5, seed=0, cycles=0.5)).reason


def test_a_fast_signal_with_a_cycle_is_judged_from_a_fraction_of_a_second():
    model = train_on_cycles(3, length=4000, rate=1000)
    assert model.summary()["cycle_s"] == pytest.approx(4, rel=0.005)
    assert model.diagnose(cycling(0.8, seed=0, cycles=1, start=1234, length=4000)).label == "j1:late"
    assert model.diagnose(cycling(0.8, seed=0, cycles=0.2, length=4000)).label is not None


def test_the_supply_frequency_is_not_a_cycle():
    rng = np.random.default_rng(0)
    phases = [size * np.sin(2 * np.pi * 60 * np.arange(3000) / 1000) + rng.normal(0, 0.02, 3000) for size in [1, 2] * 3]
    assert jointdx.train(phases, labels=["ok", "short"] * 3, sample_rate=1000).summary()["cycle_s"] is None


def test_the_solve_for_few_windows_equals_the_plain_inverse():
    rng = np.random.default_rng(0)
    rows, targets = rng.normal(size=(5, 12)), rng.normal(size=(12, 3))
    assert _solve_ridge(rows, targets, 0.3) == pytest.approx(np.linalg.inv(rows.T @ rows + 0.3 * np.eye(12)) @ targets)


def test_a_rare_and_faint_fault_is_not_outvoted_by_many_healthy_recordings():
    rng = np.random.default_rng(0)

    def noise(count, size):
        return list(rng.normal(0, size, (count, 1, 1000)))

    model = jointdx.train(noise(200, 1) + noise(10, 1.1), labels=["healthy"] * 200 + ["worn"] * 10, sample_rate=1000)
    for size, status in (1, "healthy"), (1.1, "fault"):
        assert np.mean([found.status == status for found in jointdx.diagnose(model, noise(100, size))]) > 0.75


def test_a_kernel_kept_as_arrays_scores_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    features, new = rng.normal(size=(2, 90, 6)).astype(np.float32)
    labels = np.arange(90) % 3
    arrays = fit_broad_kernel(features, labels)
    ridge = KernelRidge(alpha=0.03, kernel="rbf", gamma=1).fit(arrays["examples"], 2 * (np.eye(3)[labels] - 1 / 3))
    expected = ridge.predict((new - features.mean(0)) / features.std(0) * arrays["importance"])
    assert kernel_scores(arrays, new) == pytest.approx(expected, abs=0.01)


def test_a_label_with_short_recordings_is_named_when_it_costs_the_cycle(caplog):
    labels = list(BUMPS) * 3
    runs = [cycling(BUMPS[x], seed=n, cycles=0.6 if x == "j1:late" else 3) for n, x in enumerate(labels)]
    assert jointdx.train(runs, labels=labels, sample_rate=25).summary()["cycle_s"] is None
    assert "a cycle of 8 s, but most recordings of j1:late are shorter" in caplog.text


def three_joints(label, seed):
    """Pitting is a faint tone, and a crack a louder one at another pitch, on whichever joints the label names."""
    rng, time = np.random.default_rng(seed), np.arange(400) / 400
    signals = {f"j{n}.current": n * rng.normal(size=400) for n in (1, 2, 3)}
    for joint, fault in faults_of(label):
        size, hertz = {"pitting": (1, 90), "crack": (2, 140)}[fault]
        signals[f"{joint}.current"] += int(joint[1]) * size * np.sin(2 * np.pi * hertz * time + rng.uniform(0, 6))
    return signals


def test_two_faults_that_training_saw_only_apart_are_both_named(tmp_path):
    singles = ["healthy", "j1:pitting", "j2:crack", "j3:pitting"]
    runs = [three_joints(label, seed) for seed, label in enumerate(singles * 8)]
    jointdx.train(runs, labels=singles * 8, sample_rate=400).save(tmp_path / "m.jdx")
    model = jointdx.load_model(tmp_path / "m.jdx")
    assert model.labels == singles
    named = []
    for seed, label in enumerate([*singles, "j1:pitting+j2:crack", "j1:pitting+j3:pitting"] * 5, start=100):
        found = model.diagnose(three_joints(label, seed))
        assert found.label == label == max(found.probabilities, key=found.probabilities.get)
        named.append([(fault.joint, fault.fault) for fault in found.faults] == faults_of(label))
        assert sum(found.probabilities.values()) == pytest.approx(1, abs=1e-3)
    # A few in a hundred lie beyond the limit of novelty, and so are anomalies.
    assert sum(named) >= 28


def test_labels_come_apart_by_joint_and_only_then_combine():
    found = joint_states(["healthy", "j1:wear", "j1:crack+j2:wear"], measured=["j1", "j2", "j3"])
    assert found.joints == ["j1", "j2"]
    assert found.extra_labels == ["j1:crack", "j2:wear", "j1:wear+j2:wear"]
    assert found.states.tolist() == [[0, 0], [2, 0], [1, 2], [1, 0], [0, 2], [2, 2]]
    for labels in ["healthy", "j1:wear"], ["j1:wear", "j2:wear", "noisy"], ["j1:wear", "j2:wear", "j4:wear"]:
        assert joint_states(labels, measured=["j1", "j2", "j3"]) is None


def test_the_rate_of_impacts_names_the_fault_on_a_part_that_rings_differently():
    def struck(label, part):
        rng = np.random.default_rng([part, len(label)])
        ring = np.exp(-np.arange(40) / 8) * np.sin(rng.uniform(0.6, 2.6) * np.arange(40))
        blows = np.arange(8192) % {"inner": 75, "outer race": 113}[label] == 0
        return np.convolve(blows, rng.uniform(3, 12) * ring, "same")[None] + rng.normal(0, 0.5, 8192)

    labels = ["inner", "outer race"]
    runs = [struck(label, part) for part in range(3) for label in labels]
    model = jointdx.train(runs, labels=labels * 3, sample_rate=12000)
    found = jointdx.diagnose(model, [struck(label, part) for part in range(3, 13) for label in labels])
    assert [diagnosis.label for diagnosis in found] == labels * 10


def test_an_order_is_recognised_at_any_speed():
    def turning(label, seed):
        rng = np.random.default_rng(seed)
        angle = rng.uniform(0, 3) + rng.uniform(0.6, 1.8) * np.arange(512) / 500
        ripple = np.sin({"sun": 300, "planet": 360}[label] * angle)
        return {"j1.position": angle, "j1.current": ripple + rng.normal(0, 0.5, 512)}

    labels = ["sun", "planet"] * 10
    runs = [turning(label, seed) for seed, label in enumerate(labels * 2)]
    model = jointdx.train(runs[:20], labels=labels, sample_rate=500)
    assert [found.label for found in jointdx.diagnose(model, runs[20:])] == labels


@pytest.mark.parametrize("turn", [2 * np.pi, 360])
def test_the_robot_file_puts_bands_on_the_sidebands_in_radians_and_in_degrees(turn):
    reducer = RVReducer(sun_teeth=12, planet_teeth=42, pins=40, crankshafts=2)
    values = np.stack([np.zeros(1000), np.linspace(0, turn / 4, 1000)])
    stretch = Stretch(values, ("j1.current_a", "j1.position"), 1000)
    centres = order_bands([stretch], Robot(joints={"j1": reducer}, pole_pairs={"j1": 4}))["j1"].mean(1) * turn
    for order in 4 * 141 - 280, 4 * 141 + 280, 4 * 141 + 40:
        assert np.abs(centres - order).min() < 1e-6
