import pytest

from jointdx.diagnosis import Fault
from jointdx.report.standing import headline, standings
from jointdx.report.wording import distance, duration, figure
from tests.fleets import diagnosed, write_events


def states(diagnoses, events=None):
    return [(standing.name, standing.verdict.state) for standing in standings(diagnoses, events)]


def test_robots_are_ranked_by_urgency_in_any_order_of_recordings(tmp_path):
    diagnoses = [
        *(diagnosed(robot, 0) for robot in "abcdefghi"),
        diagnosed("a", 1),
        diagnosed("a", 30),
        diagnosed("b", 30, new_conditions=["It is hot."]),
        diagnosed("d", 30, status="cannot_judge"),
        diagnosed("e", 30, j2=50),
        diagnosed("f", 30, status="fault", faults=[Fault("j1", "crack", 0.9)]),
        diagnosed("g", 30, j2=2, alarms=[("j2", 20)]),
        diagnosed("h", 30, j2=3, alarms=[("j2", 25)]),
    ]
    events = write_events(tmp_path, ("i", 5, "failure", "j1"))
    order = "failed", "alarm", "alarm", "fault", "abnormal", "unjudged", "outdated", "new_conditions", "healthy"
    assert states(diagnoses, events) == states(diagnoses[::-1], events) == list(zip("ihgfedcba", order, strict=True))


def test_recordings_without_a_robot_stand_alone_unless_they_have_times():
    assert states([diagnosed(file="a"), diagnosed(file="b", j2=2)]) == [("b", "abnormal"), ("a", "healthy")]
    assert states([diagnosed(day=1), diagnosed(day=0, j2=2)]) == [("The robot", "healthy")]


def test_without_times_the_worst_recording_speaks_for_its_robot():
    [standing] = standings([diagnosed("a", j2=2), diagnosed("a"), diagnosed("a")])
    assert standing.verdict.state == "abnormal"
    assert "1 of 3 recordings" in standing.verdict.finding


def test_one_abnormal_recording_is_said_to_be_no_lasting_alarm():
    [standing] = standings([diagnosed(file="today.csv", j2=2.5)])
    assert standing.verdict.finding.endswith("j2 (2.50). This is not a lasting alarm: it rests on one recording.")


def test_what_weakens_a_verdict_is_said_beside_it():
    abnormal, healthy = standings(
        [diagnosed(j2=2, new_conditions=["It is hot."]), diagnosed(warnings=["No baseline."])]
    )
    assert abnormal.verdict.finding.endswith("less sure. It is hot.")
    assert healthy.verdict.finding.endswith("No baseline.")


@pytest.mark.parametrize("latest", [{"status": "cannot_judge"}, {}])
def test_an_alarm_outlasts_one_recording_that_does_not_show_it(latest):
    abnormal = diagnosed("a", 3, j2=2, alarms=[("j2", 3)])
    [standing] = standings([abnormal, diagnosed("a", 4, alarms=[("j2", 3)], **latest)])
    assert (standing.verdict.state, standing.witness) == ("alarm", abnormal)


def test_a_robot_that_cannot_be_judged_keeps_the_fleet_from_being_called_healthy():
    ranked = standings([diagnosed("a", 1), diagnosed("b", 0), diagnosed("b", 1, status="cannot_judge")])
    assert (headline(ranked), ranked[0].distances) == ("b can't be judged.", {})


@pytest.mark.parametrize(("joint", "state"), [("j2", "outdated"), ("", "outdated"), ("j1", "alarm")])
def test_a_later_repair_settles_only_its_own_joint(tmp_path, joint, state):
    events = write_events(tmp_path, ("a", 4, "repair", joint))
    assert states([diagnosed("a", 3, j2=2, alarms=[("j2", 3)])], events) == [("a", state)]


def test_a_failure_is_over_once_the_robot_runs_healthy_again(tmp_path):
    events = write_events(tmp_path, ("a", 1, "failure", "j2"))
    assert states([diagnosed("a", 0), diagnosed("a", 2)], events) == [("a", "healthy")]


def test_numbers_read_plainly():
    assert [distance(value) for value in (1, 1.001, 1234.5)] == ["1.00", "1.01", "1,234"]
    assert [figure(value) for value in (0, 0.0000123, 2, 12345)] == ["0", "0.000012", "2", "12,000"]
    assert [duration(days) for days in (1 / 144, 1.5, 30.2)] == ["10 minutes", "36 hours", "30 days"]


def test_a_joint_stays_abnormal_while_it_stands_still():
    standing_still = diagnosed("a", 2, joints={"j1": 0.4}, unjudged_joints={"j2": "It does not move."})
    states = [standings([diagnosed("a", 1, j2=j2), standing_still])[0].verdict.state for j2 in (3, 0.5)]
    assert states == ["abnormal", "healthy"]
