"""The plant's joints. About a vertical axis and at a steady speed, a joint's current is all friction."""

from dataclasses import replace

import numpy as np
import pytest

from jointdx.simulation import RIGS, Move, Program, Task, simulate_recording
from jointdx.simulation.arms import INDUSTRIAL_ARM
from jointdx.simulation.friction import dahl_state, detailed_friction
from jointdx.simulation.paths import Path

TURNTABLE = replace(
    RIGS["plant"],
    arm=replace(INDUSTRIAL_ARM, joints=INDUSTRIAL_ARM.joints[:1]),
    task=Program(moves=(Move((30,), 60, wait_s=2), Move((-30,), 60, wait_s=2)), ramp_s=0.25),
    signals=("current", "position_setpoint", "speed_setpoint"),
    sample_rate=200,
    samples=1300,
    noise_level=0,
)
SHORT_LOG = replace(RIGS["plant"], sample_rate=128, samples=1024)


def friction_a(speed_deg_s=60, faults=None, **conditions):
    task = Task(travel_deg=(130, 130), speed_deg_s=(speed_deg_s, speed_deg_s), starts_cruising=True)
    channels = simulate_recording(faults, rig=replace(TURNTABLE, task=task, samples=140), **conditions)
    return abs(channels["j1.current"][60:].mean())


def sliding(speed_rad_s=1.0, load=0.0, temperature_c=45.0):
    return detailed_friction(np.array(speed_rad_s), np.array(load), np.array(temperature_c), dahl=1, asymmetry=0)


def test_friction_dips_at_low_speed_and_then_grows_less_than_linearly():
    creeping, dip, slow, medium, fast = map(friction_a, (1, 6, 20, 60, 100))
    assert dip < 0.9 * min(creeping, slow)
    assert 0 < fast - medium < 0.9 * (medium - slow)


def test_friction_grows_more_than_linearly_with_load_of_either_sign():
    idle, half, rated = sliding(load=[0, 0.5, 1])
    assert rated - half > 1.2 * (half - idle) > 0
    assert sliding(load=-1) == rated


def test_the_viscous_part_doubles_from_45_to_18_degrees():
    cold, warm = (np.diff(sliding([1, 2], temperature_c=temperature_c)) for temperature_c in (18, 45))
    assert cold / warm == pytest.approx(2, rel=0.01)


def test_friction_is_held_at_rest_in_the_direction_of_the_last_move():
    for seed in range(4):
        current, angle, speed = simulate_recording(rig=TURNTABLE, seed=seed).values()
        for side in (-1, 1):
            # 4% of the rated torque and half as much again, at 8.66 A for the rated torque.
            assert np.median(current[(speed == 0) & (side * angle > 0)]) == pytest.approx(side * 0.52, rel=0.2)


def test_the_two_directions_differ_a_little():
    differences = []
    for robot in range(5):
        current, _, speed = simulate_recording(rig=TURNTABLE, robot=robot).values()
        differences.append(abs(np.median(current[speed > 1.04]) / -np.median(current[speed < -1.04]) - 1))
    assert 0.03 < max(differences) < 0.11


def test_presliding_follows_dahls_equation():
    # Reversals too short for the friction to build up fully, and a move in which the joint is parked.
    path = Path(np.array([[0, 0.004, 0.003, 0.003, 0.02, 0.01]]), np.arange(5.0), np.full(5, 0.5), ramp_s=0.3)
    time_s = np.linspace(0, 5, 20_000)
    angle = path.at(time_s).angle_rad
    stepped = [0.0]
    for step in np.diff(angle[0]):
        stepped.append(stepped[-1] + (step - stepped[-1] * abs(step)) / 0.002)
    assert np.abs(dahl_state(path, time_s, angle)[0] - stepped).max() < 0.005


def test_friction_scatters_by_3_percent_between_recordings():
    # At rest there is no viscous part, so the lubricant's unlogged temperature adds next to nothing.
    recordings = (simulate_recording(rig=TURNTABLE, seed=seed).values() for seed in range(80))
    held_a = np.array([np.median(current[(speed == 0) & (angle > 0)]) for current, angle, speed in recordings])
    assert held_a.std() / held_a.mean() == pytest.approx(0.03, abs=0.007)


@pytest.mark.parametrize("cold", [False, True])
@pytest.mark.parametrize("speed_deg_s", [5, 60])
def test_poor_lubrication_adds_exactly_80_percent_of_its_severity(speed_deg_s, cold):
    healthy = friction_a(speed_deg_s, cold=cold)
    assert friction_a(speed_deg_s, {"j1:friction": 0.5}, cold=cold) == pytest.approx(1.4 * healthy, rel=0.002)


def test_a_fault_changes_neither_path_nor_noise_nor_scatter():
    healthy, faulty = (simulate_recording(faults, rig=SHORT_LOG, tool="spindle") for faults in ({}, {"j2:friction": 1}))
    assert not np.array_equal(faulty["j2.current"], healthy["j2.current"])
    for channel in ("j2.temperature", "j5.current", "j5.position", "j5.vibration"):
        assert np.array_equal(faulty[channel], healthy[channel])


def test_cold_joints_start_near_ambient_and_warm_up_while_warm_ones_keep_their_own_temperature():
    def temperatures_c(**conditions):
        channels = simulate_recording(rig=replace(SHORT_LOG, signals=("temperature",)), **conditions)
        return np.array(list(channels.values()))

    cold, warm = temperatures_c(cold=True), temperatures_c(temperature_c=45)
    assert np.all((cold > 18) & (cold < 23)) and np.all(cold[:, -1] > cold[:, 0] + 0.3)
    assert np.all((warm >= 40) & (warm <= 50)) and np.ptp(warm[:, 0]) > 3 and not np.ptp(warm, axis=1).any()
    assert np.array_equal(temperatures_c(temperature_c=45, seed=1), warm)


def test_cold_friction_is_higher_and_the_motor_warms_before_the_lubricant():
    assert friction_a(cold=True) > 1.25 * friction_a()
    # Four minutes take the motor most of the way, and the lubricant a fifth of it.
    rig = replace(TURNTABLE, signals=(*TURNTABLE.signals, "temperature"), sample_rate=50, samples=240 * 50)
    cold, warm = (simulate_recording(rig=rig, cold=cold) for cold in (True, False))
    assert np.array_equal(cold["j1.position_setpoint"], warm["j1.position_setpoint"])
    motor_gap_c = warm["j1.temperature"] - cold["j1.temperature"]
    friction_gap_a = (cold["j1.current"] - warm["j1.current"])[warm["j1.speed_setpoint"] > 1.04]
    assert motor_gap_c[-1] < 0.4 * motor_gap_c[0]
    assert 0.6 < np.median(friction_gap_a[-30:]) / np.median(friction_gap_a[:30]) < 0.9
