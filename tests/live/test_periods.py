from itertools import chain

import numpy as np
import pytest

import jointdx
from jointdx.io.clock.rate import even_clock
from jointdx.live.fleet.fleet import Replay, Watched
from jointdx.live.judging.episodes import Episodes
from jointdx.live.judging.periods import Periods, period_of
from jointdx.live.judging.scoring import score_here
from jointdx.recording import Block
from tests.live.watching import AN_HOUR_AGO, PERIOD_S, assert_as_diagnosed
from tests.signals import RATE, in_a_row, robot_frame


def parts_of(model):
    robot = Watched("arm", model, Replay([]), PERIOD_S)
    episodes = Episodes(robot, None, [])
    return Periods(robot, episodes.tracker.baseline, score_here), episodes


def judged(model, frame, *, rows, rate=RATE):
    periods, episodes = parts_of(model)
    block = Block(frame[model.channels].to_numpy().T, AN_HOUR_AGO + frame["time"].to_numpy())
    parts = [block.part(start, start + rows) for start in range(0, len(frame), rows)]
    found = chain(*(periods.push(part, even_clock(rate)) for part in parts), periods.finish())
    return [episodes.judge(period)[0] for period in found]


@pytest.mark.parametrize("rows", [1, 37, 1024, 100_000])
def test_the_block_size_changes_no_verdict_even_with_gaps_and_missing_values(model, episode, tmp_path, rows):
    frame = episode.drop(index=[*range(700, 720), *range(2900, 2903)])
    frame.loc[5000, "j1.current"] = np.nan
    frame.to_csv(tmp_path / "gaps.csv", index=False)
    assert_as_diagnosed(judged(model, frame, rows=rows), model, tmp_path / "gaps.csv", periods=11)


def test_a_faster_source_is_resampled_as_a_file_is(model, tmp_path):
    frame = robot_frame("healthy", samples=4096, rate=800)
    frame.iloc[2048:, 1:] = robot_frame("j2:crack", samples=2048, rate=800).iloc[:, 1:].to_numpy()
    frame.to_csv(tmp_path / "fast.csv", index=False)
    assert_as_diagnosed(judged(model, frame, rows=333, rate=800), model, tmp_path / "fast.csv", periods=2)


def test_the_last_row_of_a_period_brings_its_verdict(model):
    frame = in_a_row(("healthy", PERIOD_S))
    periods, _ = parts_of(model)
    block = Block(frame[model.channels].to_numpy().T, frame["time"].to_numpy())
    assert not list(periods.push(block.part(0, -1), even_clock(RATE)))
    assert [period.stop_s for period in periods.push(block.part(-1, None), even_clock(RATE))] == [
        pytest.approx(PERIOD_S)
    ]


def test_a_few_rows_left_over_get_no_verdict_but_a_run_that_short_cannot_be_judged(model):
    assert [v.status for v in judged(model, in_a_row(("healthy", PERIOD_S + 0.05)), rows=99)] == ["healthy"]
    assert [v.status for v in judged(model, in_a_row(("healthy", 0.05)), rows=99)] == ["cannot_judge"]


def test_the_usual_period_is_whole_stretches_of_about_ten_seconds(model):
    assert period_of(Watched("arm", model, Replay([]))) == pytest.approx(8 * 512 / RATE)


def test_currents_of_zero_may_be_drives_that_are_off_and_are_an_alert_only_after_a_day():
    model = jointdx.train([robot_frame("healthy", seed=seed).filter(regex="time|current") for seed in range(6)])
    periods, episodes = parts_of(model)
    turns, zeros = {}, np.zeros((2, 1024))
    zeros[0, -1] = np.nan
    for hour in 0, 1, 2, 16, 24:
        [period] = periods.push(Block(zeros, 3600 * hour + np.arange(1024) / RATE), even_clock(RATE))
        verdict, turns[hour] = episodes.judge(period)
        assert (verdict.status, "drives may be off" in verdict.diagnosis.reason) == ("cannot_judge", True)
    assert [(hour, turn.kind) for hour in turns for turn in turns[hour]] == [(24, "unjudged")]


def test_currents_of_zero_beside_a_sensor_that_lives_are_a_rest(model):
    frame = 0.01 * in_a_row(("healthy", PERIOD_S)).assign(**{"j1.current": 0.0, "j2.current": 0.0})
    assert [v.status for v in judged(model, frame.assign(time=100 * frame["time"]), rows=1024)] == ["at_rest"]
