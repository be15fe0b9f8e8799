import json
import math

import pandas as pd
import pytest

import jointdx
from jointdx.data.events import read_events
from jointdx.evaluation.backtesting import Backtest, Followed
from jointdx.evaluation.episodes import histories
from jointdx.evaluation.metrics import most_events
from jointdx.evaluation.outcomes import alarm_outcomes, failure_outcomes, months_followed
from tests.fleets import at, diagnosed, write_events, write_fleet
from tests.signals import robot_frame

MONTH_DAYS = 30.4375


def scored(folder, alarms, *events, days=range(101)):
    """``alarms`` has a joint, the day when it was raised and the first day without it."""
    diagnoses = [diagnosed("a", day, alarms=[(j, up) for j, up, down in alarms if up <= day < down]) for day in days]
    history = histories(diagnoses, read_events(write_events(folder, *(("a", *event) for event in events))))["a"]
    robots = [Followed("a", 0, None, len(days), 0, months_followed(history))]
    return Backtest(robots, failure_outcomes("a", history), alarm_outcomes("a", history), False, [], [], [], {})


def test_the_figures_equal_those_worked_by_hand(tmp_path):
    backtest = scored(
        tmp_path,
        [("j2", 5, 12), ("j1", 15, 35), ("j2", 20, 31), ("j1", 58, 61), ("j3", 90, 999)],
        *[(30.5, "failure", "j2"), (30.75, "repair", "j2"), (45, "failure", "j1"), (60, "failure", "j3")],
        (200, "failure", "j3"),
    )
    assert [(f.outcome, f.warning_days, f.right_joint) for f in backtest.failures] == [
        ("warned", 10.5, True),
        ("missed", None, None),
        ("warned", 2, False),
        ("untested", None, None),
    ]
    assert [(a.outcome, a.ended_at, a.ended_by) for a in backtest.alarms] == [
        ("false", at(12), "recovery"),
        ("other_joint", at(35), "recovery"),
        ("warning", at(30.75), "repair"),
        ("other_joint", at(61), "recovery"),
        ("false", None, None),
    ]
    expected = {"warned": 2, "missed": 1, "untested": 1, "right_joint": 1, "wrong_joint": 1, "false_alarms": 2}
    expected |= {"median_warning_days": 6.25, "least_warning_days": 2, "false_alarms_still_open": 1}
    expected |= {"robot_months": 100 / MONTH_DAYS, "false_alarms_per_robot_month": 2 * MONTH_DAYS / 100}
    assert {key: backtest.summary()[key] for key in expected} == pytest.approx(expected)


def test_an_alarm_just_after_its_failure_is_late_and_a_later_one_false(tmp_path):
    backtest = scored(tmp_path, [("j2", 11, 20), ("j2", 50, 60)], (10, "failure", "j2"))
    assert [outcome.outcome for outcome in (*backtest.failures, *backtest.alarms)] == ["missed", "late", "false"]


def test_one_alarm_warns_of_one_failure_of_its_joint(tmp_path):
    backtest = scored(tmp_path, [("j2", 5, 999)], (10, "failure", "j2"), (10, "failure", "j2"), (90, "failure", "j2"))
    assert [failure.warning_days for failure in backtest.failures] == [5, None]


def test_a_long_gap_counts_as_one_month(tmp_path):
    assert scored(tmp_path, [], (1, "repair", ""), days=[0, 10, 900]).robots[0].months == pytest.approx(
        1 + 10 / MONTH_DAYS
    )


def test_the_bound_on_no_false_alarms_is_the_rule_of_three():
    assert most_events(0) == pytest.approx(-math.log(0.05))


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    return write_fleet(tmp_path_factory.mktemp("fleet"))


def test_a_crack_is_warned_of_from_its_third_recording(fleet, tmp_path):
    backtest = jointdx.backtest(fleet, fleet / "events.csv")
    assert [(r.trained_on + r.followed, r.followed_from) for r in backtest.robots] == [(41, at(10))] * 2
    assert [(f.robot, f.warning_days, f.right_joint) for f in backtest.failures] == [("worn", 5.5, True)]
    assert [alarm.outcome for alarm in backtest.alarms] == ["warning"]
    assert "Warned of 1 of 1 failure, 6 days ahead" in jointdx.write_results(backtest, tmp_path).read_text()
    assert json.loads((tmp_path / "backtest.json").read_text())["robot_months"] == pytest.approx(60 / MONTH_DAYS)
    assert pd.read_csv(tmp_path / "failures.csv").warning_days.tolist() == [5.5]
    assert len(pd.read_csv(tmp_path / "diagnoses.csv")) == 62

    manifest = pd.read_csv(fleet / "manifest.csv")
    manifest.loc[manifest.recorded_at >= at(10), "label"] = ["j1:lies", ""] * 31
    manifest.assign(file=[str(fleet / name) for name in manifest.file]).to_csv(tmp_path / "relabelled.csv", index=False)
    assert jointdx.backtest(tmp_path / "relabelled.csv", fleet / "events.csv").diagnoses == backtest.diagnoses


def test_training_stops_at_the_first_failure_and_skips_labelled_faults(fleet):
    backtest = jointdx.backtest(fleet, fleet / "events.csv", train_days=36)
    assert [(r.trained_on, r.followed_from) for r in backtest.robots] == [(36, at(36)), (25, at(33))]
    assert [failure.outcome for failure in backtest.failures] == ["untested"]
    assert "worn failed during its training" in backtest.notes[0]


@pytest.mark.parametrize(
    ("robot", "options", "message"),
    [
        ("worn", {"train_share": 25}, "between 0 and 1"),
        ("worn", {"train_share": 0.5, "train_days": 3}, "one of the two"),
        ("worn", {"train_days": 99}, "no recording to follow"),
        ("stranger", {}, "names no robot"),
    ],
)
def test_an_impossible_backtest_is_refused(fleet, tmp_path, robot, options, message):
    with pytest.raises(jointdx.InputError, match=message):
        jointdx.backtest(fleet, write_events(tmp_path, (robot, 5, "repair", "")), **options)


def test_healthy_recordings_alone_give_false_alarms_and_no_accuracy(tmp_path):
    frames = [robot_frame("healthy", seed=n) for n in range(15)] + [robot_frame("j2:crack")]
    evaluation = jointdx.evaluate(frames)
    [found] = evaluation.false_alarms
    assert (evaluation.scores, found.judged, found.share) == ([], 16, found.flagged / 16)
    assert 1 <= found.flagged <= 3
    assert "no accuracy to measure" in jointdx.write_results(evaluation, tmp_path).read_text()
