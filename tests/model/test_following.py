"""Robots over time: baselines, repairs and lasting alarms."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import jointdx
from jointdx.health.alarms import Persistence
from tests.signals import robot_frame

FIRST_DAY = date(2026, 3, 1)


def day(number):
    return (FIRST_DAY + timedelta(days=number)).isoformat()


def history(folder, robot, levels, *, first_day=0):
    """One recording a day, in which j2's current is higher by that day's level."""
    rows = []
    for number, level in enumerate(levels, start=first_day):
        frame, path = robot_frame("healthy", seed=1000 * ord(robot[0]) + number), folder / f"{robot}{number}.parquet"
        frame.assign(**{"j2.current": frame["j2.current"] + level}).to_parquet(path)
        rows.append({"file": str(path), "robot": robot, "recorded_at": day(number)})
    return pd.DataFrame(rows)


def events_file(folder, *rows):
    (folder / "events.csv").write_text("\n".join(["robot,at,event,joint", *rows]))
    return folder / "events.csv"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    return jointdx.train(pd.concat([history(folder, "a", [0.0] * 25), history(folder, "b", [1.5] * 25)]))


def test_each_robot_is_judged_by_its_own_baseline(model, tmp_path):
    new = pd.concat([history(tmp_path, robot, [0, 1.5], first_day=30) for robot in ("A", "b")])
    assert [found.status for found in jointdx.diagnose(model, new)] == ["healthy", "anomaly", "anomaly", "healthy"]


def test_a_recording_of_no_named_robot_says_that_it_is_judged_loosely(model):
    assert "robot column" in model.diagnose(robot_frame("healthy")).warnings[0]


def test_a_growing_change_raises_one_alarm_with_its_onset_and_rate(model, tmp_path):
    levels = [0.0] * 15 + [0.1 * n for n in range(1, 21)]
    shuffled = history(tmp_path, "a", levels, first_day=30).sample(frac=1, random_state=0)
    diagnoses = jointdx.diagnose(model, shuffled)
    assert [found.file for found in diagnoses] == shuffled.file.tolist()
    found = sorted(diagnoses, key=lambda each: each.recorded_at)
    [alarm] = found[-1].alarms
    first_abnormal = next(n for n in range(15, 35) if found[n].status == "anomaly")
    assert not any(each.alarms for each in found[: first_abnormal + 2])
    assert (alarm.joint, alarm.raised_at) == ("j2", found[first_abnormal + 2].recorded_at)
    assert day(45) <= alarm.onset <= found[first_abnormal].recorded_at
    since = [each.joints["j2"] for each in found if each.recorded_at >= alarm.onset]
    assert alarm.rate_per_day == pytest.approx(np.polyfit(range(len(since)), since, 1)[0], rel=0.01)


def test_two_odd_days_raise_no_alarm_and_two_of_every_three_do(model, tmp_path):
    found = jointdx.diagnose(model, history(tmp_path, "a", [0, 3, 3, 0, 0, 0, 0, 3, 3, 0, 3, 3, 0], first_day=30))
    assert [bool(each.alarms) for each in found] == [False] * 11 + [True] * 2


def test_a_repair_ends_the_alarm_and_the_new_part_gets_its_own_baseline(model, tmp_path):
    levels = [3.0] * 4 + [0.8] * 12 + [0.0] * 3
    days = history(tmp_path, "a", levels, first_day=30)
    assert jointdx.diagnose(model, days)[15].alarms
    found = jointdx.diagnose(model, days, events=events_file(tmp_path, f"a,{day(33)} 12:00,repair,j2"))
    assert [bool(each.alarms) for each in found] == [False, False, True, True] + [False] * 14 + [True]
    assert {each.status for each in found[4:16]} == {"healthy"}


def test_a_repair_that_changed_nothing_is_not_learned_as_normal(model, tmp_path):
    events = events_file(tmp_path, f"a,{day(33)},repair,j2")
    found = jointdx.diagnose(model, history(tmp_path, "a", [0.8] * 10, first_day=30), events=events)
    assert {each.status for each in found} == {"anomaly"}
    assert found[-1].alarms[0].raised_at.startswith(day(36))


def test_a_robot_that_training_hardly_saw_learns_its_baseline_later(tmp_path):
    model = jointdx.train(pd.concat([history(tmp_path, "a", [0.0] * 25), history(tmp_path, "b", [0.2])]))
    found = jointdx.diagnose(model, history(tmp_path, "b", [0.2] * 20, first_day=30))
    assert model.summary()["health"]["robots"] == ["a"]
    assert not any(each.alarms for each in found)


def test_a_robot_unlike_the_others_throughout_training_is_named(tmp_path, caplog):
    levels = {"a": 0.0, "b": 0.1, "c": -0.1, "d": 4.0}
    jointdx.train(pd.concat([history(tmp_path, robot, [level] * 6) for robot, level in levels.items()]))
    assert [text[:39] for text in caplog.messages if "throughout" in text] == [
        "d differs from the other robots at j2 t"
    ]


def test_a_repair_before_the_end_of_training_keeps_the_trained_baseline(model, tmp_path):
    events = events_file(tmp_path, f"a,{day(-5)},repair,j2")
    assert jointdx.diagnose(model, history(tmp_path, "a", [0.8], first_day=30), events=events)[0].status == "anomaly"


def test_a_new_robot_learns_a_baseline_unless_it_arrives_with_a_plain_fault(model, tmp_path):
    sound = jointdx.diagnose(model, history(tmp_path, "c", [-0.5] * 10 + [0.5]))
    assert [found.status for found in sound] == ["healthy"] * 10 + ["anomaly"]
    assert {found.status for found in jointdx.diagnose(model, history(tmp_path, "d", [12] * 25))} == {"anomaly"}


def test_an_alarm_stands_while_the_robot_cannot_be_judged(model, tmp_path):
    days = history(tmp_path, "a", [3] * 4, first_day=30)
    (tmp_path / "a33.parquet").write_text("cut short")
    last = jointdx.diagnose(model, days)[-1]
    assert (last.status, [alarm.joint for alarm in last.alarms]) == ("cannot_judge", ["j2"])


def test_dates_are_read_as_people_write_them(model, tmp_path):
    days = history(tmp_path, "a", [0, 0])
    found = jointdx.diagnose(model, days.assign(recorded_at=["01/04/2026 08:00", "30/04/2026"]))
    assert [each.recorded_at for each in found] == ["2026-04-01T08:00:00+00:00", "2026-04-30T00:00:00+00:00"]
    with pytest.raises(jointdx.InputError, match="day and month could be swapped"):
        jointdx.diagnose(model, days.assign(recorded_at=["01/04/2026", "02/04/2026"]))


def test_events_need_times_and_robots(model, tmp_path):
    days, events = history(tmp_path, "a", [0]), events_file(tmp_path, f"a,{day(0)},repair,", f"b,{day(0)},repair,")
    with pytest.raises(jointdx.InputError, match="Give it a recorded_at"):
        jointdx.diagnose(model, days.drop(columns="recorded_at"), events=events)
    with pytest.raises(jointdx.InputError, match="Add a robot column"):
        jointdx.diagnose(model, days.drop(columns="robot"), events=events)


@pytest.mark.parametrize(
    ("verdicts", "step_s", "changes"),
    [
        ("xxx", 3600, {2: "raised"}),
        ("xx.xx.xx", 3600, {4: "raised"}),
        ("xxxxx..xxxxx..", 10, {7: "raised"}),
        ("x..x..x..x..x", 3600, {}),
        ("ff.ff.ff", 24 * 3600, {4: "raised"}),
        ("xxx....x.....", 3600, {2: "raised", 12: "cleared"}),
        ("xxxxxx", 10, {5: "raised"}),
        ("ffxxffxxx", 3600, {7: "raised"}),
        ("fffff", 6 * 3600, {3: "raised"}),
    ],
)
def test_a_change_must_last_in_verdicts_and_in_time(verdicts, step_s, changes):
    persistence = Persistence()
    found = [
        persistence.add(v != ".", start_s=n * step_s, stop_s=(n + 1) * step_s, faint=v == "f")
        for n, v in enumerate(verdicts)
    ]
    assert {n: change for n, change in enumerate(found) if change} == changes


def test_a_neighbour_that_a_bad_joint_shakes_is_not_blamed():
    found = jointdx.Diagnosis("today.csv", "anomaly", joints={"j1": 1.5, "j2": 30.0, "j3": 4.0})
    assert found.abnormal_joints == ["j2", "j3"]
