import numpy as np
import pandas as pd
import pytest

import jointdx
from jointdx.data.checking import draft_robot
from jointdx.data.events import read_events
from jointdx.io import table
from jointdx.reducers import StrainWaveReducer
from jointdx.robot import Robot
from tests.signals import robot_frame, write_dataset

FRAME = robot_frame("healthy", samples=2000)
NOISE = FRAME["j1.vibration"].to_numpy()


def problems_with(signal, **options):
    return jointdx.check(FRAME.assign(**{"j1.vibration": signal}), **options)[0].problems


@pytest.mark.parametrize("signal", [NOISE, NOISE.round(), NOISE.round(1), np.sign(NOISE), np.maximum(NOISE, 0)])
def test_a_sound_recording_has_no_problems_however_coarse_its_values(signal):
    assert problems_with(signal) == []


@pytest.mark.parametrize("block_rows", [7, 65_536])
@pytest.mark.parametrize(
    ("signal", "sentence"),
    [
        (0.0, "Flat throughout, so dead or unused: j1.vibration."),
        (NOISE * (FRAME.time < 3), "Flat for the last quarter or more"),
        (np.maximum(NOISE, -1.5), f"j1.vibration at -1.5 ({np.mean(NOISE < -1.5):.1%} of samples)"),
        (NOISE[::4].repeat(4), "j1.vibration (75% of rows repeat, so it updates at 99.8 Hz)"),
        (np.arange(2000), "Rising in every row"),
        (np.where(FRAME.index % 500 == 9, np.nan, NOISE), "no value count as lost: j1.vibration (4)"),
    ],
)
def test_a_bad_channel_is_named_whatever_the_block_size(monkeypatch, block_rows, signal, sentence):
    monkeypatch.setattr(table, "BLOCK_ROWS", block_rows)
    [problem] = problems_with(signal)
    assert sentence in problem


def test_orders_above_the_nyquist_frequency_are_named_at_the_joints_own_speed():
    # The wave generator's order is 200, so it reaches 200 Hz at one turn a second, and the flexspline's 202 sooner.
    robot = Robot(joints={"j1": StrainWaveReducer(flexspline_teeth=200, circular_spline_teeth=202)})
    for column, speed in ("j1.speed", np.radians(358)), ("j1.speed [deg/s]", -358):
        [problem] = jointdx.check(FRAME.assign(**{column: speed}), robot=robot)[0].problems
        assert problem.endswith("speeds: j1 flexspline_tooth (over 356°/s). Log faster.")
    assert jointdx.check(FRAME.assign(**{"j1.speed": 6.0}), robot=robot)[0].problems == []


def test_duplicates_and_labels_with_one_group_are_found(tmp_path):
    write_dataset(tmp_path)
    (tmp_path / "run3.csv").write_text((tmp_path / "run0.csv").read_text().replace(",", ";"))
    manifest = tmp_path / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("part5", "part4"))
    problems = {found.file[-8:]: found.problems for found in jointdx.check(tmp_path) if found.problems}
    assert list(problems) == ["run3.csv", "run8.csv"]
    assert f"duplicate of {tmp_path / 'run0.csv'}" in problems["run3.csv"][0]
    assert "j2:crack, has one group" in problems["run8.csv"][0]


def test_a_draft_keeps_the_rest_of_the_robot_file():
    robot = Robot(sample_rate=10, nodes={"j1.current": "ns=2;s=Axis1.Current"})
    draft = draft_robot(jointdx.check({"A1_current": np.arange(20.0)}, robot=robot), robot)
    assert (draft.columns, draft.sample_rate, draft.nodes) == ({"A1_current": "j1.current"}, 10, robot.nodes)


def test_a_draft_lists_a_clock_whose_unit_is_unknown():
    log = {"Stamp": 8.0 * np.arange(20), "A1_current": np.arange(20.0)}
    draft = draft_robot(jointdx.check(log), Robot())
    assert draft.columns["Stamp"] == "time"
    assert jointdx.check(log, robot=draft)[0].sample_rate is None


def test_a_manifest_or_events_in_a_workbook_are_not_taken_for_something_else(tmp_path):
    pd.DataFrame({"File": ["a.csv", "b.csv"], "start": 0, "stop": 4}).to_excel(tmp_path / "list.xlsx", index=False)
    assert "looks like a manifest" in jointdx.check(tmp_path / "list.xlsx")[0].problems[0]
    with pytest.raises(jointdx.InputError, match="Save it as CSV"):
        read_events(tmp_path / "list.xlsx")
    (tmp_path / "list.xlsx").rename(tmp_path / "Manifest.xlsx")
    with pytest.raises(jointdx.InputError, match=r"Manifest\.xlsx is a workbook"):
        jointdx.train(tmp_path)
