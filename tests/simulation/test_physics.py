"""Expected frequencies are worked by hand from the tooth counts, at 100°/s, and never read from the code."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import find_peaks, hilbert

from jointdx.simulation import RIGS, Task, fault_names, simulate_recording
from jointdx.simulation.arms import COBOT_ARM, INDUSTRIAL_ARM, SWING_ARM

RATE = 4096
SUN_HZ, PLANET_HZ, SUPPLY_HZ = 77.78, 11.11, 4 * 39.167
STRAIN_WAVE_BENCH = replace(COBOT_ARM, joints=(replace(SWING_ARM.joints[0], reducer=COBOT_ARM.joints[0].reducer),))
TOOTH_FAULTS = [
    (f"{gear}_{damage}", frequency_hz)
    for gear, frequency_hz in (("sun", SUN_HZ), ("planet", PLANET_HZ))
    for damage in ("crack", "pitting", "tooth_wear", "multi_tooth_wear")
]


def cruise(faults=None, *, speed_deg_s=100, arm=SWING_ARM, payload_kg=8, **conditions):
    """One noiseless second at a steady speed."""
    task = Task(travel_deg=(130, 130), speed_deg_s=(speed_deg_s, speed_deg_s), ramp_s=0.2, starts_cruising=True)
    signals = ("vibration", "current", "current_a", "current_b", "current_c", "torque", "position", "speed")
    rig = replace(RIGS["current"], arm=arm, task=task, signals=signals, samples=RATE, noise_level=0)
    return simulate_recording(faults, rig=rig, payload_kg=payload_kg, **conditions)


def added_by(faults, channel, **conditions):
    return cruise(faults, **conditions)[channel] - cruise(**conditions)[channel]


def lines_hz(signal, *, above):
    """The peaks of the spectrum that reach this share of the highest, past the slow swell of gravity."""
    frequencies = np.fft.rfftfreq(64 * RATE, 1 / RATE)
    size = np.abs(np.fft.rfft((signal - signal.mean()) * np.blackman(len(signal)), 64 * RATE))
    peaks = find_peaks(size)[0]
    peaks = peaks[frequencies[peaks] > 4]
    return frequencies[peaks[size[peaks] >= above * size[peaks].max()]]


def amplitude(signal, frequency_hz):
    window = np.blackman(len(signal))
    return 2 * abs(signal * window @ np.exp(-2j * np.pi * frequency_hz * np.arange(len(signal)) / RATE)) / window.sum()


@pytest.mark.parametrize("speed_deg_s", [60, 100])
@pytest.mark.parametrize(("fault", "frequency_hz"), TOOTH_FAULTS)
def test_a_bad_tooth_strikes_at_its_order(fault, frequency_hz, speed_deg_s):
    envelope = np.abs(hilbert(added_by({f"j1:{fault}": 1}, "j1.vibration", speed_deg_s=speed_deg_s)))
    assert lines_hz(envelope, above=0.4)[0] == pytest.approx(frequency_hz * speed_deg_s / 100, rel=0.005)


@pytest.mark.parametrize("speed_deg_s", [60, 100])
@pytest.mark.parametrize(
    ("fault", "arm", "frequency_hz"),
    [
        ("crankshaft_wear", SWING_ARM, PLANET_HZ),
        ("wave_generator_wear", STRAIN_WAVE_BENCH, 55.56),
        ("flexspline_crack", STRAIN_WAVE_BENCH, 56.11),
        ("motor_winding", SWING_ARM, 2 * SUPPLY_HZ),
        ("motor_magnet", SWING_ARM, 3 * SUPPLY_HZ),
    ],
)
def test_other_faults_ripple_the_speed_at_their_order(fault, arm, frequency_hz, speed_deg_s):
    ripple = added_by({f"j1:{fault}": 1}, "j1.speed", speed_deg_s=speed_deg_s, arm=arm)
    assert lines_hz(ripple, above=0.3)[0] == pytest.approx(frequency_hz * speed_deg_s / 100, rel=0.003)


@pytest.mark.parametrize("speed_deg_s", [60, 100])
def test_the_supply_frequency_is_pole_pairs_times_motor_speed(speed_deg_s):
    lines = lines_hz(cruise(speed_deg_s=speed_deg_s)["j1.current_a"], above=0.5)
    assert lines == pytest.approx([SUPPLY_HZ * speed_deg_s / 100], abs=0.05)


@pytest.mark.parametrize("speed_deg_s", [60, 100])
@pytest.mark.parametrize(("fault", "frequency_hz"), TOOTH_FAULTS)
def test_a_bad_tooth_puts_sidebands_around_the_supply(fault, frequency_hz, speed_deg_s):
    added = added_by({f"j1:{fault}": 1}, "j1.current_a", speed_deg_s=speed_deg_s)

    def sideband(step):
        return amplitude(added, (SUPPLY_HZ + step * frequency_hz) * speed_deg_s / 100)

    # The lowest sidebands lie 6.7 Hz apart, so the window leaks a little of them into the gaps between.
    for step in (-1, 1, 2):
        assert sideband(step) > 2 * max(sideband(step - 0.5), sideband(step + 0.5))


def test_the_three_phases_sum_to_zero_and_carry_the_torque_current():
    channels = cruise()
    phases = np.array([channels[f"j1.current_{phase}"] for phase in "abc"])
    assert np.abs(phases.sum(axis=0)).max() < 0.01
    assert np.sqrt(2 / 3 * (phases**2).sum(axis=0)) == pytest.approx(np.abs(channels["j1.current"]), abs=0.01)


@pytest.mark.parametrize("payload_kg", [0, 8])
def test_torque_at_steady_speed_is_the_moment_of_the_weights(payload_kg):
    channels = cruise(payload_kg=payload_kg, speed_deg_s=30)
    moment_nm = 9.81 * (10 * 0.3 + payload_kg * 0.6) * np.cos(channels["j1.position"])
    assert -channels["j1.torque"].mean() == pytest.approx(moment_nm.mean(), rel=0.025)


@pytest.mark.parametrize("fault", ["sun_crack", "planet_pitting", "planet_tooth_wear"])
def test_a_fault_grows_with_severity_load_and_speed(fault):
    def strength(severity=0.5, payload_kg=8, speed_deg_s=60):
        return added_by({f"j1:{fault}": severity}, "j1.vibration", payload_kg=payload_kg, speed_deg_s=speed_deg_s).std()

    usual = strength()
    assert strength(severity=1) > 1.8 * usual
    assert strength(payload_kg=30) > 1.2 * usual
    assert strength(speed_deg_s=15) < 0.8 * usual


def test_gear_faults_vanish_at_rest():
    task = Task(travel_deg=(60, 60), speed_deg_s=(100, 100), dwell_s=(3, 3), starts_cruising=True)
    rig = replace(RIGS["current"], task=task, signals=("vibration", "current"), sample_rate=1024, samples=3072)
    faulty = simulate_recording({f"j1:{fault}": 1 for fault, _ in TOOTH_FAULTS}, rig=rig)
    healthy = simulate_recording(rig=rig)
    for channel in healthy:
        added = faulty[channel] - healthy[channel]
        assert added[2048:].std() < 0.01 * added[:256].std()


def test_a_fault_reaches_its_neighbours_weaker():
    healthy, faulty = simulate_recording(), simulate_recording({"j3:sun_pitting": 1})
    added = {row: (faulty[f"j{row}.vibration"] - healthy[f"j{row}.vibration"]).std() for row in range(1, 7)}
    assert added[3] > 3 * max(added[2], added[4])
    assert min(added[2], added[4]) > 0.05 * added[3] > max(added[1], added[5], added[6])


def test_faults_on_several_joints_each_show_on_their_own():
    together = simulate_recording({"j2:sun_crack+j5:planet_pitting": 0.8})
    for label in ("j2:sun_crack", "j5:planet_pitting"):
        channel = f"{label[:2]}.vibration"
        assert np.array_equal(together[channel], simulate_recording({label: 0.8})[channel])
        assert not np.array_equal(together[channel], simulate_recording()[channel])


def test_friction_rises_with_its_fault_and_falls_with_warmth():
    def current_a(faults=None, temperature_c=40):
        # The first joint's axis is vertical, so at a steady speed it works mostly against friction.
        return abs(
            cruise(faults, arm=replace(COBOT_ARM, joints=COBOT_ARM.joints[:1]), temperature_c=temperature_c)[
                "j1.current"
            ].mean()
        )

    assert current_a({"j1:friction": 0.5}) == pytest.approx(1.4 * current_a(), rel=0.01)
    assert current_a(temperature_c=60) < 0.9 * current_a()


@pytest.mark.parametrize("arm", [INDUSTRIAL_ARM, COBOT_ARM])
def test_a_tight_spot_drags_over_20_degrees_near_the_middle_of_the_travel_and_nowhere_else(arm):
    # About a vertical axis and at a steady speed, the current is all friction.
    turntable = replace(arm, joints=(replace(arm.joints[0], home_deg=40),))
    places_deg = []
    for robot in range(3):
        healthy, faulty = (cruise({"j1:tight_spot": severity}, arm=turntable, robot=robot) for severity in (0, 1))
        added = (faulty["j1.current"] - healthy["j1.current"]) / healthy["j1.current"].mean()
        angle_deg = np.degrees(healthy["j1.position"])
        places_deg.append(np.average(angle_deg, weights=added))
        # The servo overshoots a little at this speed.
        assert added.max() == pytest.approx(3, rel=0.15)
        # A raised cosine that is 3 high and 20° wide has an area of 30°.
        assert abs(np.trapezoid(added, angle_deg)) == pytest.approx(30, rel=0.03)
        assert np.abs(added[np.abs(angle_deg - places_deg[-1]) > 20]).max() < 0.1
    assert places_deg == pytest.approx([40] * 3, abs=5)
    assert np.ptp(places_deg) > 1


@pytest.mark.parametrize("fault", ["motor_winding", "motor_magnet"])
def test_a_weak_motor_draws_more_current_for_the_same_torque(fault):
    healthy, faulty = cruise(), cruise({f"j1:{fault}": 1})
    assert faulty["j1.current"].mean() / healthy["j1.current"].mean() > 1.08
    assert faulty["j1.torque"].mean() == pytest.approx(healthy["j1.torque"].mean(), rel=0.002)


def test_the_mesh_does_not_alias_into_a_slow_log():
    fast = cruise()["j1.vibration"]
    rig = replace(RIGS["current"], signals=("vibration",), sample_rate=RATE / 8, samples=256, noise_level=0)
    slow = simulate_recording(rig=rig, payload_kg=8)["j1.vibration"]
    # At 512 Hz the mesh's 466.67 Hz would fold to 45.33 Hz.
    assert amplitude(np.repeat(slow, 8), 45.33) < 0.2 * amplitude(fast, 466.67)


def test_the_joints_follow_their_set_points_closely_but_not_exactly():
    channels = simulate_recording(rig="cobot-wear")
    assert 1e-4 < np.abs(channels["j2.position"] - channels["j2.position_setpoint"]).max() < 5e-3
    assert np.gradient(channels["j2.position_setpoint"]) * 125 == pytest.approx(channels["j2.speed_setpoint"], abs=0.01)


@pytest.mark.parametrize("preset", RIGS)
def test_every_fault_at_severity_zero_leaves_a_healthy_recording(preset):
    arm = RIGS[preset].arm
    labels = [
        f"{name}:{fault}"
        for name, joint in zip(arm.names, arm.joints, strict=True)
        for fault in fault_names(joint.reducer)
    ]
    healthy = simulate_recording(rig=preset)
    np.testing.assert_equal(simulate_recording(dict.fromkeys(labels, 0), rig=preset), healthy)
    failed = simulate_recording(dict.fromkeys(labels, 1), rig=preset)
    assert all(np.isfinite(values).all() for values in failed.values())
    assert any(not np.array_equal(failed[channel], healthy[channel]) for channel in healthy)
