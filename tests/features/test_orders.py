import numpy as np
import pytest

from jointdx.features.orders import OrderGrid, order_spectra, strokes
from tests.features.motions import back_and_forth, motion_of, times

RATE = 500
TIME = times(12, rate=RATE)
GRID = OrderGrid(turns=1, size=1024)


def spectra_of(angle, current, grid=GRID):
    return order_spectra(motion_of({"j1.position": angle, "j1.current": current}, rate=RATE), 0, ["j1.current"], grid)


@pytest.mark.parametrize("speed_rad_s", [0.5, 1.5])
@pytest.mark.parametrize("order", [80, 200])
def test_a_ripple_keeps_its_order_and_its_amplitude_at_any_speed(order, speed_rad_s):
    angle = back_and_forth(TIME, stroke_rad=1.5, speed_rad_s=speed_rad_s)
    spectra = spectra_of(angle, 5 * np.cos(angle) + 0.3 * np.sin(order * angle))
    assert spectra.seen.start + spectra.power[0, spectra.seen].argmax() == order
    assert np.sqrt(spectra.power[0, order]) == pytest.approx(0.3, rel=0.02)
    assert spectra.speed == pytest.approx(speed_rad_s, rel=0.01)


def test_a_ripple_that_changes_sign_with_the_direction_does_not_cancel():
    angle = np.sin(TIME)
    spectra = spectra_of(angle, 0.3 * np.sign(np.cos(TIME)) * np.sin(120 * angle))
    assert np.sqrt(spectra.power[0, 120]) == pytest.approx(0.3, rel=0.02)


def test_a_joint_that_turns_on_and_on_resolves_fractions_of_an_order():
    grid = OrderGrid.of(stroke_rad=24, speed_rad_s=2, sample_rate=RATE)
    spectra = spectra_of(2 * TIME, 0.3 * np.sin(30.25 * 2 * TIME), grid)
    assert spectra.power[0].argmax() / grid.turns == 30.25
    assert np.sqrt(spectra.power.max()) == pytest.approx(0.3, rel=0.02)


def test_the_floor_is_the_mean_power_of_the_noise_and_hardly_feels_a_line():
    angle = back_and_forth(TIME, stroke_rad=3, speed_rad_s=1)
    noise = np.random.default_rng(0).normal(0, 0.1, len(TIME))
    plain, lined = spectra_of(angle, noise), spectra_of(angle, noise + 0.03 * np.sin(300 * angle))
    assert plain.floor[0, 100:].mean() == pytest.approx(plain.power[0, 100:].mean(), rel=0.15)
    assert lined.power[0, 300] > 50 * plain.floor[0, 300]
    assert lined.floor[0, 300] < 2 * plain.floor[0, 300]


@pytest.mark.parametrize("angle", [0.02 * np.sin(20 * TIME), 0 * TIME], ids=["short strokes", "parked"])
def test_a_joint_that_hardly_travels_has_no_spectrum(angle):
    assert spectra_of(angle, np.sin(200 * angle)) is None


def test_a_stroke_is_at_least_three_steps_in_one_direction():
    first, last = strokes(np.array([1, 1, 1, -1, -1, -1, -1, 0, 0.01, 0, 1, 1, 0, 1, 2, 1]))
    assert (first.tolist(), last.tolist()) == ([0, 3, 13], [2, 6, 15])
