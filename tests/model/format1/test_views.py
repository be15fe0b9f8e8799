import numpy as np
import pytest

from jointdx.model.format1.views import friction_fit, harmonic_power

TIME = np.linspace(0, 4, 4000)
TURNS = 0.2 * np.sin(2 * np.pi * TIME / 2)[None]


def test_friction_is_told_from_gravity_and_inertia():
    speed = np.gradient(TURNS, TIME, axis=-1)
    acceleration = np.gradient(speed, TIME, axis=-1)
    effort = 30 + 200 * TURNS + 5 * acceleration + 1.5 * np.sign(speed)
    assert friction_fit(effort, push=np.sign(speed), others=[TURNS, acceleration]) == pytest.approx([1.5], rel=0.01)


def test_a_line_keeps_its_harmonic_and_its_power_whatever_the_speed():
    signal = 3 * np.cos(2 * np.pi * 3 * 40 * TURNS)
    [[[power]]] = harmonic_power(signal[:, None], turns=TURNS, orders=[40])
    assert power[3] == pytest.approx(3**2 / 2, rel=0.03)
    assert np.delete(power, 3).max() < 0.01 * power[3]


def test_a_line_that_changes_sign_with_the_direction_does_not_cancel():
    signal = np.sign(np.gradient(TURNS, axis=-1)) * np.cos(2 * np.pi * 40 * TURNS)
    other, own = harmonic_power(signal[:, None], turns=TURNS, orders=[23.7, 40])
    assert (other[0, 0, 1], own[0, 0, 1]) == pytest.approx((0, 0.5), abs=0.015)


def test_a_tone_that_is_not_locked_to_the_angle_averages_out():
    signal = np.cos(2 * np.pi * 310 * TIME)[None]
    assert next(harmonic_power(signal[:, None], turns=TURNS, orders=[40])).max() < 0.02
