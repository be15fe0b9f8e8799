import os
from unittest.mock import patch

import pytest

import jointdx
from jointdx import InputError
from tests.live.servers import until
from tests.live.watching import PERIOD_S, assert_as_diagnosed, state_of, told, watching
from tests.signals import robot_frame


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


def hand_over(frame, path):
    frame.to_csv(path.with_suffix(".partial"), index=False)
    path.with_suffix(".partial").replace(path)


def test_a_file_that_grows_is_judged_once_across_a_restart(model, model_file, episode, episode_file, logs, tmp_path):
    verdicts = []
    for periods in 4, 11:
        hand_over(episode[: 1024 * periods], logs / "shift.csv")
        with watching(model_file, tmp_path, folder="logs", settle_s=0) as service:
            until(lambda: len(verdicts) + len(service.verdicts) >= periods)  # noqa: B023
        verdicts += service.verdicts
    assert_as_diagnosed(verdicts, model, episode_file, periods=11)
    assert told(service.notices) == [("raised", "change", "j2"), ("cleared", "change", "j2")]


def test_a_short_file_gets_the_verdict_of_diagnose_each_time_it_is_replaced(model, model_file, logs, tmp_path):
    with watching(model_file, tmp_path, folder="logs", settle_s=0, period_s=10 * PERIOD_S) as service:
        for number, label in enumerate(["healthy", "j1:pitting"]):
            hand_over(robot_frame(label, seed=number, samples=900), logs / "latest.csv")
            found = until(lambda: service.verdicts[number:])[0].diagnosis  # noqa: B023
            assert (found.label, found.probabilities) == (label, model.diagnose(logs / "latest.csv").probabilities)
        assert state_of(service) == "suspect"


def test_a_file_that_cannot_be_read_is_left_there_and_the_rest_go_on(model_file, logs, tmp_path):
    (logs / "broken.parquet").write_text("not Parquet")
    with watching(model_file, tmp_path, folder="logs", settle_s=0) as service:
        until(lambda: service.verdicts)
        assert state_of(service) == "unjudged"
        hand_over(robot_frame("healthy"), logs / "good.csv")
        until(lambda: state_of(service) == "healthy")
    assert "broken.parquet can't be read" in service.verdicts[0].diagnosis.reason
    assert service.source_state.dropped["unusable"] == 1
    assert len(jointdx.diagnose(model_file, logs)) == 2


def test_a_file_that_has_not_settled_is_not_read_and_the_wait_is_silence(model_file, logs, tmp_path, monkeypatch):
    monkeypatch.setattr("jointdx.live.sources.folder._LONGEST_POLL_S", 0.05)
    hand_over(robot_frame("healthy"), logs / "open.csv")
    with watching(model_file, tmp_path, folder="logs", settle_s=600, silent_s=0.5) as service:
        until(lambda: service.notices)
        assert (state_of(service), service.verdicts) == ("silent", [])


def test_a_file_ends_when_it_was_written_unless_its_clock_gives_a_date(model_file, logs, tmp_path):
    frame = robot_frame("healthy", samples=800)
    hand_over(frame, logs / "a.csv")
    os.utime(logs / "a.csv", (1.5e9, 1.5e9))
    hand_over(frame.assign(time=frame["time"] + 1.6e9), logs / "b.csv")
    with watching(model_file, tmp_path, folder="logs", settle_s=0) as service:
        until(lambda: len(service.verdicts) == 2)
    assert [verdict.start_s for verdict in service.verdicts] == pytest.approx([1.5e9 - 2, 1.6e9], abs=0.01)


def test_a_file_that_the_logger_renames_is_not_judged_again(model_file, logs, tmp_path):
    (logs / "archive.csv").mkdir()
    hand_over(robot_frame("j1:pitting"), logs / "latest.csv")
    with watching(model_file, tmp_path, folder="logs", settle_s=0) as service:
        until(lambda: any(mark.done for mark in service.history.file_marks("arm").values()))
        (logs / "latest.csv").rename(logs / "latest.1.csv")
        hand_over(robot_frame("healthy"), logs / "latest.csv")
        until(lambda: state_of(service) == "healthy")
    assert [verdict.diagnosis.label for verdict in service.verdicts] == ["j1:pitting", "healthy"]


def test_a_file_is_neither_blamed_nor_passed_over_when_memory_runs_out(model_file, episode, tmp_path):
    episode.to_csv(tmp_path / "shift.csv", index=False)
    with (
        patch("jointdx.io.limits.MAX_LOADED_BYTES", 1 << 60),  # more than any system grants
        patch("jointdx.io.formats.delimited.read_head", side_effect=MemoryError),
        pytest.raises(InputError, match="this process is out of memory"),
        watching(model_file, tmp_path, folder=".", settle_s=0) as service,
    ):
        until(service.stopping.is_set)
    assert not service.verdicts
    with watching(model_file, tmp_path, folder=".", settle_s=0) as service:
        until(lambda: len(service.verdicts) == 11)
