import numpy as np
import pytest

from jointdx.data.conditioning import at_rate, evenly_spaced, roughness, unwrapped, without_wild_samples
from jointdx.io.clock.rate import Clock

RNG = np.random.default_rng(0)
TIME = np.arange(1000) / 100
JITTERING = Clock(100, 0.025, jitters=True)


@pytest.mark.parametrize("row", [0, 400, 999])
def test_a_wild_sample_is_replaced_and_nothing_else_is(row):
    wave = np.sin(TIME)[None]
    assert without_wild_samples(np.where(np.arange(1000) == row, 50, wave)) == pytest.approx(wave, abs=0.02)


def test_impacts_that_come_often_stay():
    struck = RNG.normal(size=(1, 1000)) + 50 * (np.arange(1000) % 100 == 7)
    assert (without_wild_samples(struck) == struck).all()


@pytest.mark.parametrize("turn", [2 * np.pi, 360])
def test_an_angle_is_unwrapped_with_its_command_and_its_error(turn):
    command = turn * (0.45 + 0.2 * np.sin(TIME))
    angle, logged_command = ((own + turn / 2) % turn - turn / 2 for own in (command - turn / 100, command))
    channels = "j1.position", "j1.position_setpoint", "j1.position_error"
    found = unwrapped(np.array([angle, logged_command, angle - logged_command]), channels)
    assert found == pytest.approx(np.array([command - turn / 100, command, np.full(1000, -turn / 100)]))


def test_long_steps_of_a_slow_log_in_degrees_are_no_wrap():
    angle = np.arange(0, 90, 6.3)[None]
    assert (unwrapped(angle, ["j1.position"]) == angle).all()


def test_a_stuck_joint_that_slips_by_six_degrees_keeps_its_error():
    stuck = np.array([371 + 6.0 * (TIME > 5), 100 * np.sin(TIME)])
    assert (unwrapped(stuck, ["j1.position", "j1.position_error"]) == stuck).all()


@pytest.mark.parametrize("sampled_late", [True, False])
def test_samples_move_only_if_they_were_taken_at_their_uneven_stamps(sampled_late):
    stamps = TIME + np.r_[0, RNG.uniform(-0.004, 0.004, 998), 0]
    even = evenly_spaced(np.sin(stamps if sampled_late else TIME)[None], stamps, JITTERING)
    assert even[0] == pytest.approx(np.sin(TIME), abs=1e-4)


def test_a_lost_row_is_told_from_a_late_stamp():
    rows = np.delete(np.arange(1000), [300, 700])
    even = evenly_spaced(np.sin(TIME[rows])[None], (TIME + RNG.uniform(-0.003, 0.003, 1000))[rows], JITTERING)
    assert even[0] == pytest.approx(np.sin(TIME[:998]), abs=1e-4)


@pytest.mark.parametrize(("usual_noise", "noise"), [(1, 1), (0.5, 0.5)], ids=["unfiltered", "filtered"])
def test_a_faster_log_is_filtered_only_if_trainings_logger_did_that(usual_noise, noise):
    usual = roughness(RNG.normal(0, usual_noise, (1, 1000)))
    slower = at_rate(RNG.normal(size=(1, 4000)), ["j1.current"], ratio=0.25, usual_roughness=usual)
    assert slower.std() == pytest.approx(noise, rel=0.1)
