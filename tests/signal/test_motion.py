import numpy as np
import pytest

from jointdx.signal.motion import units_per_turn


@pytest.mark.parametrize(("speed_deg_s", "angle_deg"), [(180, 170), (5, 90), (30, 5), (600, 360), (10, 720)])
def test_the_same_move_is_recognised_in_degrees_and_in_radians(speed_deg_s, angle_deg):
    assert units_per_turn(top_speed=speed_deg_s, top_angle=angle_deg) == 360
    assert units_per_turn(top_speed=np.radians(speed_deg_s), top_angle=np.radians(angle_deg)) == 2 * np.pi


def test_a_joint_that_has_turned_on_and_on_in_radians_is_not_taken_for_degrees():
    assert units_per_turn(top_speed=3, top_angle=5000) == 2 * np.pi
