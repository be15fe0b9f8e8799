"""What training leaves out or refuses, since learning from it would give wrong verdicts."""

import numpy as np
import pytest

import jointdx
from tests.signals import labelled_frames, robot_frame

TIME = np.arange(500) / 50


def test_recordings_in_another_unit_are_named_and_left_out():
    frames = [robot_frame("healthy", seed=n) for n in range(12)]
    for frame in frames[:4]:
        frame[frame.filter(like="current").columns] *= 1000
    skipped = jointdx.train(frames).summary()["skipped"]
    assert sorted(reason.partition(" can't")[0] for reason in skipped) == [f"recording {n}" for n in range(4)]
    assert all("another unit" in reason for reason in skipped)


def test_efforts_that_are_all_zero_are_refused():
    logs = [{"time": TIME, "j1.position": np.sin(n * TIME), "j1.effort": 0 * TIME} for n in (1, 2, 3)]
    with pytest.raises(jointdx.InputError, match=r"no signal that could show a fault\. j1\.effort never changes"):
        jointdx.train(logs)


def test_an_arm_that_only_stood_is_refused():
    rng, names = np.random.default_rng(0), [f"j{n}.{signal}" for n in (1, 2) for signal in ("position", "current")]
    with pytest.raises(jointdx.InputError, match="too little motion"):
        jointdx.train([{name: rng.normal(1, 1e-4, 500) for name in names} for _ in range(5)], sample_rate=50)


def test_a_flag_is_no_sensor():
    frames, labels = labelled_frames()
    stops = [frame.assign(Robot_ProtectiveStop=np.arange(len(frame)) // 40 % 2) for frame in frames]
    assert jointdx.train(stops, labels=labels).channels == sorted(frames[0].columns.drop("time"))


def test_speed_and_velocity_are_one_signal():
    logs = [
        robot_frame("healthy", seed=n).assign(**{f"j1.{word}": lambda f: np.sin(5 * f.time)})
        for n, word in enumerate(["speed", "velocity", "speed"] * 3)
    ]
    model = jointdx.train(logs)
    assert ("j1.speed" in model.channels, model.summary()["skipped"]) == (True, [])


def test_a_parked_joints_holding_current_is_not_clipped():
    holding = np.minimum(np.random.default_rng(0).integers(0, 12, 500), 8) / 64
    log = {"time": TIME, "j1.position": np.sin(TIME), "j1.current": np.cos(TIME), "j2.current": holding}
    parked, moving = jointdx.check([log | {"j2.position": own} for own in (0 * TIME + 1, np.sin(TIME))])
    assert ["Clipped" in " ".join(found.problems) for found in (parked, moving)] == [False, True]
