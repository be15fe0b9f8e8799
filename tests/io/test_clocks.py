import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jointdx
from jointdx.io import table
from jointdx.io.dates import date_readings, stamp_seconds

ROWS = np.arange(600.0)


@given(st.integers(0, 1000), st.integers(1, 700))
def test_late_rows_go_back_to_their_place_whatever_the_block_size(seed, block_rows):
    rng = np.random.default_rng(seed)
    order = np.argsort(ROWS + rng.integers(2, 9, 600) * (rng.random(600) < 0.05) * (ROWS > 0), kind="stable")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "BLOCK_ROWS", block_rows)
        recording = jointdx.read({"time": order / 250, "x": order})
    assert (recording.sample_rate, recording["j1.x"].tolist()) == (250, ROWS.tolist())


def test_rows_that_were_sent_twice_count_once():
    rows = np.concatenate([np.r_[start : start + 50, start + 45 : start + 50] for start in range(0, 600, 50)])
    [found] = jointdx.check({"time": rows / 100, "x": np.sin(rows)})
    assert (found.sample_rate, found.samples) == (100, 600)


@pytest.mark.parametrize(
    "columns",
    [{"time": ROWS % 200 / 100}, {"time": ROWS / 100, "run": ROWS // 200}, {"sample": ROWS // 200}],
)
def test_runs_in_one_table_are_kept_apart_and_in_order(columns):
    data = {**columns, "x": np.sin(ROWS)}
    recording = jointdx.read(data, sample_rate=100)
    assert recording["j1.x"].tolist() == np.sin(ROWS).tolist()
    assert np.flatnonzero(np.abs(np.diff(recording.time_s) - 0.03) < 1e-6).tolist() == [199, 399]
    [problem] = jointdx.check(data, sample_rate=100)[0].problems
    assert "3 runs" in problem


@pytest.mark.parametrize("rate", [1007, 1024, 1050, 1500])
def test_whole_milliseconds_lose_no_row_of_a_faster_log(rate):
    values = np.random.default_rng(0).normal(size=4000)
    [found] = jointdx.check({"time": (np.arange(4000) / rate).round(3), "a": values})
    assert (found.samples, found.sample_rate, found.problems) == (4000, pytest.approx(rate, rel=1e-3), [])


@pytest.mark.parametrize(("rate", "jitter_s"), [(1000, 2e-4), (1024, 5e-5), (1024, 1e-4)])
def test_whole_milliseconds_that_jitter_give_the_rate_and_hardly_a_gap(rate, jitter_s):
    rng = np.random.default_rng(0)
    stamps = np.sort(np.arange(20_000) / rate + rng.normal(scale=jitter_s, size=20_000)).round(3)
    [found] = jointdx.check({"time": stamps, "a": rng.normal(size=20_000)})
    assert (found.samples, found.sample_rate) == (20_000, pytest.approx(rate, rel=1e-3))
    # An early row before a late one steps by three ticks, as lost rows would.
    assert all("has 1 gap," in problem for problem in found.problems)


def test_a_few_shared_stamps_do_not_hide_a_fine_clocks_jitter():
    rng = np.random.default_rng(0)
    stamps = (np.arange(10_000) + rng.uniform(-0.2, 0.2, 10_000)) / 500
    stamps[1::500] = stamps[::500]
    [found] = jointdx.check({"time": stamps.round(6), "a": rng.normal(size=10_000)})
    assert any("jitters" in problem for problem in found.problems)


@pytest.mark.parametrize("dial_s", [3600, 86_400])
@pytest.mark.parametrize("block_rows", [200, 700])
def test_a_clock_runs_on_past_midnight_or_the_hour(monkeypatch, dial_s, block_rows):
    monkeypatch.setattr(table, "BLOCK_ROWS", block_rows)
    recording = jointdx.read({"time": (dial_s - 2 + ROWS / 100) % dial_s, "a": ROWS})
    assert recording.time_s == pytest.approx(ROWS / 100)


def test_a_clock_with_no_unit_is_never_guessed():
    columns = {"Time": 8 * ROWS, "x": np.sin(ROWS)}
    [found] = jointdx.check(columns)
    assert (found.sample_rate, found.samples, found.channels) == (None, 600, ["j1.x"])
    assert "steps by 8" in found.problems[0]
    [found] = jointdx.check(columns | {"Sample Freq": 120 + np.sin(ROWS)})
    assert found.sample_rate == 125
    assert "milliseconds" in found.problems[0]


def test_stamps_in_whole_seconds_give_the_rate():
    assert jointdx.read({"time [s]": (ROWS + 30) // 100, "x": ROWS}).sample_rate == 100


@pytest.mark.parametrize("block_rows", [3, 1000])
def test_a_value_in_every_fourth_row_stands_until_the_next_is_due(monkeypatch, block_rows):
    monkeypatch.setattr(table, "BLOCK_ROWS", block_rows)
    slow = np.where((ROWS % 4 == 0) & (ROWS < 500), ROWS, np.nan)
    read = jointdx.read({"time": ROWS / 100, "fast": ROWS, "slow": slow})["j1.slow"]
    assert read[:500].tolist() == (ROWS[:500] // 4 * 4).tolist()
    assert np.isnan(read[502:]).all()


def test_a_slow_clock_that_names_its_unit_is_believed():
    assert jointdx.read({"time [s]": 2 * ROWS, "x": ROWS}).sample_rate == 0.5


@pytest.mark.parametrize(
    ("first", "later", "seconds"),
    [
        ("01/02/2027 23:59:59", "02/02/2027 00:00:01", 2),
        ("01/02/2027 11:59:59 PM", "01/03/2027 12:00:01 AM", 2),
        ('"2027-03-28T01:59:59+01:00"', "2027-03-28T03:00:00.5+02:00", 1.5),
        ("2027:01:05:12:08:14.25", "2027:01:05:12:09:14.5", 60.25),
        ("59:58.5", "0 days 01:00:00", 1.5),
    ],
)
def test_dates_give_the_time_between_them(first, later, seconds):
    readings = date_readings(first)
    assert stamp_seconds(later, first=readings) - stamp_seconds(first, first=readings) == seconds
