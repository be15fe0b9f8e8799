import numpy as np
import pytest

from jointdx.features.axes import Axis
from jointdx.features.motion import FrameSize, Motion
from tests.features.motions import motion_of, stretch_of, times

OMEGA = np.pi / 2


@pytest.mark.parametrize("rate", [40, 125, 1000])
@pytest.mark.parametrize("speed_channel", [None, "j1.speed"])
def test_the_speed_and_acceleration_of_a_sine_are_its_derivatives(rate, speed_channel):
    time = times(8, rate=rate)
    stretch = stretch_of({"j1.position": np.sin(OMEGA * time), "j1.speed": OMEGA * np.cos(OMEGA * time)}, rate=rate)
    axis = Axis("j1", "j1.position", speed_channel, False, usual_speed_rad_s=0.5)
    motion = Motion([axis], FrameSize.of(rate, usual_samples=len(time)), stretch)
    phase = OMEGA * ((motion.kept + 0.5) * motion.frame_s - 0.5 / rate)
    assert motion.frame_s == pytest.approx(1 / 8, rel=0.05)
    assert motion.angle[0] == pytest.approx(np.sin(phase), abs=0.005)
    assert motion.speed[0] == pytest.approx(OMEGA * np.cos(phase) / 0.5, abs=0.01)
    assert motion.acceleration[0] == pytest.approx(-(OMEGA**2) * np.sin(phase), abs=0.025)


def test_only_the_frames_in_which_some_joint_moves_are_kept():
    time = times(6, rate=200)
    signals = {"j1.position": time.clip(1, 2), "j2.position": -time.clip(4, 5), "j1.current": time}
    motion = motion_of(signals, rate=200)
    assert motion.kept.tolist() == [*range(8, 16), *range(32, 40)]
    assert motion.is_moving.tolist() == [[True] * 8 + [False] * 8, [False] * 8 + [True] * 8]
    assert motion.sign == pytest.approx(motion.is_moving * [[1], [-1]], abs=1e-6)
    assert motion.frames(["j1.current"])[0, :, 0] == pytest.approx(motion.kept / 8)


def test_an_arm_at_rest_has_no_frames():
    assert len(motion_of({"j1.position": np.random.default_rng(0).normal(1, 1e-5, 800)}, rate=200)) == 0


def test_a_joint_without_a_thermometer_has_no_temperature():
    time = times(2, rate=200)
    motion = motion_of({"j1.position": time, "j2.position": time, "j2.temperature": 0 * time + 40}, rate=200)
    np.testing.assert_array_equal(motion.temperature_c, [[np.nan] * 16, [40] * 16])


def test_a_very_short_recording_gets_shorter_frames():
    assert FrameSize.of(1000, usual_samples=320).samples == 20
    assert FrameSize.of(2, usual_samples=10).samples == 1
