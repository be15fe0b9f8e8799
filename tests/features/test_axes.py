import numpy as np
import pytest

from jointdx.features.axes import find_axes
from tests.features.motions import stretch_of, times

RATE = 100
TIME = times(8, rate=RATE)
OMEGA = np.pi / 2
ANGLE, SPEED = np.sin(OMEGA * TIME), OMEGA * np.cos(OMEGA * TIME)


def axes_of(signals, held=()):
    stretch = stretch_of(signals, rate=RATE, held=held)
    return find_axes([stretch], {}), stretch


@pytest.mark.parametrize("unit", [1, 180 / np.pi], ids=["radians", "degrees"])
def test_degrees_and_radians_give_the_same_angles(unit):
    # The last joint moves so little that its own numbers would pass for radians.
    angles = {"j1.position": ANGLE, "j2.position": 0.5 - 0.7 * ANGLE, "j3.position": 0.03 * ANGLE}
    axes, stretch = axes_of({channel: unit * angle for channel, angle in angles.items()})
    np.testing.assert_allclose([axis.angle_rad(stretch) for axis in axes], [*angles.values()], atol=1e-6)


@pytest.mark.parametrize("unit", [1, 180 / np.pi], ids=["radians", "degrees"])
def test_stretches_that_lie_a_turn_apart_get_the_same_angles(unit):
    stretches = [stretch_of({"j1.position": unit * (2.8 + ANGLE - turn)}, rate=RATE) for turn in (0, 2 * np.pi)]
    [axis] = find_axes(stretches, {})
    np.testing.assert_allclose([axis.angle_rad(stretch) for stretch in stretches], [2.8 + ANGLE] * 2, atol=1e-5)


def test_a_declared_unit_is_not_guessed():
    [axis] = find_axes([stretch_of({"j1.position": 30 * ANGLE}, rate=RATE)], {"position": "rad"})
    assert axis.rad_per_unit == 1


def test_a_slide_in_millimetres_among_radians_is_read_in_metres():
    axes, stretch = axes_of({"j1.position": ANGLE, "j2.position": -ANGLE, "j3.position": 200 + 150 * ANGLE})
    np.testing.assert_allclose(
        [axis.angle_rad(stretch) for axis in axes], [ANGLE, -ANGLE, 0.2 + 0.15 * ANGLE], atol=1e-6
    )


@pytest.mark.parametrize("gear_ratio", [1, 100, -121])
def test_a_speed_in_rpm_is_read_as_the_joints_rad_s(gear_ratio):
    [axis], stretch = axes_of({"j1.position": ANGLE, "j1.speed": gear_ratio * SPEED * 60 / (2 * np.pi)})
    np.testing.assert_allclose(axis.logged_speed_rad_s(stretch), SPEED, atol=1e-3)


def test_a_speed_that_does_not_follow_the_angle_is_ignored():
    [axis], stretch = axes_of({"j1.position": ANGLE, "j1.speed": np.abs(SPEED)})
    assert axis.logged_speed_rad_s(stretch) is None


@pytest.mark.parametrize("unit", [1, 180 / np.pi], ids=["radians", "degrees"])
def test_a_speed_alone_is_integrated_from_the_start(unit):
    [axis], stretch = axes_of({"j1.speed": unit * SPEED})
    assert axis.angle is None
    np.testing.assert_allclose(axis.angle_rad(stretch), ANGLE, atol=1.1 * OMEGA / RATE)


@pytest.mark.parametrize("rest_s", [0, 80])
def test_the_usual_speed_is_the_rms_while_moving_however_long_the_rest(rest_s):
    [axis], _ = axes_of({"j1.position": np.pad(ANGLE, (0, rest_s * RATE), mode="edge")})
    assert axis.usual_speed_rad_s == pytest.approx(OMEGA / np.sqrt(2), rel=0.04)


def test_a_parked_joint_takes_the_usual_speed_of_the_others():
    tremble = np.random.default_rng(0).normal(0, 1e-4, len(TIME))
    (moving, parked), _ = axes_of({"j1.position": ANGLE, "j2.position": 1.2 + tremble})
    assert (moving.moves, parked.moves) == (True, False)
    assert parked.usual_speed_rad_s == moving.usual_speed_rad_s


def test_an_arm_that_never_moves_has_no_axes():
    assert axes_of({"j1.position": 0 * TIME + 1, "j1.current": ANGLE})[0] == []


def test_the_tenth_joint_comes_after_the_second():
    axes, _ = axes_of({f"{joint}.position": ANGLE for joint in ("j10", "j2", "j1")})
    assert [axis.joint for axis in axes] == ["j1", "j2", "j10"]


@pytest.mark.parametrize(("signal", "lag"), [("current", 0.01), ("vibration", 0)])
def test_an_effort_is_set_against_the_measured_angle_and_other_signals_against_the_command(signal, lag):
    error = -0.01 * SPEED
    [axis], stretch = axes_of({"j1.position": ANGLE + error, "j1.position_error": error, f"j1.{signal}": SPEED})
    np.testing.assert_allclose(axis.angle_rad(stretch), ANGLE - lag * SPEED, atol=1e-6)


def test_the_steps_of_a_slower_logger_are_smoothed():
    [axis], stretch = axes_of({"j1.position": ANGLE[::5].repeat(5)}, held=("j1.position",))
    np.testing.assert_allclose(axis.angle_rad(stretch)[:-5], ANGLE[:-5], atol=1e-3)
