import json

import pytest

from jointdx.errors import InputError
from jointdx.reducers import RVReducer, StrainWaveReducer
from jointdx.robot import Robot, as_robot

RV_TABLE = '[joints.J2]\nreducer = "rv"\nsun_teeth = 12\nplanet_teeth = 42\npins = 40\ncrankshafts = 2\n'
ROBOT = Robot(
    sample_rate=1024.0,
    columns={'Axis "2" \\ 電流 🔧': "j2.current", "t": "time", "note": ""},
    joints={
        "j2": RVReducer(sun_teeth=12, planet_teeth=42, pins=40, crankshafts=2),
        "left wrist": StrainWaveReducer(flexspline_teeth=200, circular_spline_teeth=202),
    },
    pole_pairs={"j2": 4},
)


def test_a_robot_file_gives_each_joints_reducer(tmp_path):
    path = tmp_path / "robot.toml"
    path.write_text(f"sample_rate = 500\n{RV_TABLE}pole_pairs = 5\n")
    robot = as_robot(path)
    assert (robot.sample_rate, robot.joints["j2"].ratio, robot.pole_pairs) == (500, 141, {"j2": 5})


@pytest.mark.parametrize("robot", [ROBOT, Robot()])
def test_a_robot_survives_json_and_its_own_file(robot, tmp_path):
    assert Robot.from_dict(json.loads(json.dumps(robot.to_dict())), origin="model") == robot
    robot.save(tmp_path / "robot.toml")
    assert as_robot(tmp_path / "robot.toml") == robot


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rate = 100", "unknown key 'rate'"),
        ("sample_rate = 0", "above zero"),
        ("sample_rate =", "not valid TOML"),
        ("columns = 3", r"bad \[columns\]"),
        ("joints = 6", r"bad \[joints\]"),
        ('[joints]\nj2 = "rv"', r"bad \[joints\]"),
        (RV_TABLE.replace('"rv"', '"worm"'), 'reducer = "rv" or reducer = "strain-wave"'),
        (RV_TABLE.replace("pins = 40\n", ""), r"\[joints.J2\]: pins is missing"),
        (RV_TABLE.replace("pins", "pin"), "'pin' is unknown"),
        (RV_TABLE.replace("= 12", "= 12.5"), "sun_teeth is 12.5"),
        (RV_TABLE + "pole_pairs = 0", "pole_pairs is 0"),
    ],
)
def test_a_bad_robot_file_is_named_with_its_cause(text, cause, tmp_path):
    path = tmp_path / "cell7.toml"
    path.write_text(text)
    with pytest.raises(InputError, match=f"cell7.toml.*{cause}"):
        as_robot(path)


def test_a_missing_robot_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.toml can't be opened"):
        as_robot(tmp_path / "absent.toml")


@pytest.mark.parametrize(("units", "cause"), [({"current": "volt"}, "unknown unit 'volt'"), ({"mood": "A"}, "'mood'")])
def test_a_unit_that_cannot_be_converted_is_refused(units, cause):
    with pytest.raises(InputError, match=cause):
        Robot.from_dict({"units": units}, origin="robot.toml")
