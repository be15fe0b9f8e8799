import numpy as np
import pytest

import jointdx
from jointdx.robot import Robot

CONVENTIONS = {
    "universal robots": {
        "actual_current_0": "j1.current",
        "actual_q_5": "j6.position",
        "target_moment_1": "j2.torque_setpoint",
        "actual_TCP_force_2": "tool.force_z",
        "actual_robot_current": None,
        "output_int_register_3": None,
        "joint_mode_0": None,
        "j2.vibration": "j2.vibration",
    },
    "one joint of universal robots": {"actual_current_1": "j2.current"},
    "ros, by part": {"elbow_joint/effort": "j3.effort", "/joint_states/shoulder_pan_joint/position": "j1.position"},
    "ros, with a hand": {
        "panda_joint1/effort": "j1.effort",
        "panda_joint2/effort": "j2.effort",
        "panda_finger_joint1/effort": "panda_finger_joint1.effort",
    },
    "ros, two arms": {"left_joint1/effort": "left_joint1.effort", "right_joint1/effort": "right_joint1.effort"},
    "ros, from 0": {"joint_0/effort": "j1.effort", "joint_1/effort": "j2.effort"},
    "axes": {"A1_Torque [Nm]": "j1.torque", "Current A6": "j6.current", "Axis 2 speed": "j2.speed"},
    "joint in brackets": {"Torque (J1)": "j1.torque", "Torque (J2)": "j2.torque"},
    "from 0": {"Current_J0": "j1.current", "Temperature_T0": "j1.temperature", "Temperature_J1": "j2.temperature"},
    "j0 spelled our way": {"j0.current": "j0.current"},
    "bare numbers": {"motor_iq_1": "j1.current_q_motor", "motor_iq_2": "j2.current_q_motor", "brake_1": "j1.brake_1"},
    "short words": {"q0": "j1.position", "q1": "j2.position", "tau0": "j1.torque", "tau1": "j2.torque"},
    "no joint": {"ch1": "j1.ch1", "ch2": "j1.ch2", "DE_time": "j1.de_time", "Actual Speed": "j1.speed"},
    "phases in brackets": {"Current (A)": "j1.current_a", "Current (B)": "j1.current_b"},
    "folders": {"Log/j2/current": "j2.current", "Log/j2/position": "j2.position"},
}


def check_of(columns, **options):
    rng = np.random.default_rng(0)
    [found] = jointdx.check({column: rng.normal(size=20) for column in columns}, sample_rate=10, **options)
    return found


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_columns_get_their_joint_and_signal(convention):
    names = CONVENTIONS[convention]
    found = check_of(names)
    assert found.columns == {channel: column for column, channel in names.items() if channel}
    assert set(found.ignored) == {column for column, channel in names.items() if not channel}


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_a_channels_name_reads_as_itself(convention):
    channels = sorted(filter(None, CONVENTIONS[convention].values()))
    assert check_of(channels).channels == channels


@pytest.mark.parametrize(
    ("columns", "doubt"),
    [
        (["Joint_1", "Joint_2"], "no quantity"),
        (["current_1", "current_2", "current_3"], "If they are phases"),
        (["Current_J0", "Current_J1"], "'Current_J0' belongs to j1"),
    ],
)
def test_an_ambiguous_name_is_reported_until_the_robot_file_settles_it(columns, doubt):
    [problem] = check_of(columns).problems
    assert doubt in problem
    robot = Robot(columns={column: f"j1.current_{phase}" for column, phase in zip(columns, "abc", strict=False)})
    assert check_of(columns, robot=robot).problems == []


def test_a_named_column_with_no_values_is_reported(tmp_path):
    (tmp_path / "a.csv").write_text("time,j1.current,j2.current,\n0,1.5,,\n0.1,3.5,,\n")
    assert jointdx.check(tmp_path / "a.csv")[0].problems == ["Left out, since they start with no values: 'j2.current'."]


def test_two_columns_with_one_name_are_both_kept_and_reported(tmp_path):
    (tmp_path / "a.csv").write_text("time, force,force\n0,1,2\n0.1,3,4\n")
    [found] = jointdx.check(tmp_path / "a.csv")
    assert found.channels == ["j1.force", "j1.force_2"]
    assert "only their order" in found.problems[0]


def test_recordings_with_one_header_keep_their_own_names_and_robot_files():
    twice = {"j1.current": np.arange(20.0), "J1.Current": np.arange(20.0)}
    for number, found in enumerate(jointdx.check([twice, twice], sample_rate=10)):
        assert found.problems[0].startswith(f"recording {number} has two columns for j1.current")
    for joint in "j2", "j3":
        robot = Robot(columns={"J1.Current": f"{joint}.torque"})
        assert jointdx.read({"J1.Current": np.arange(20.0)}, robot=robot).channels == (f"{joint}.torque",)
