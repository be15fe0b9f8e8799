import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jointdx
from jointdx.io import table
from jointdx.io.text.dates import date_readings, stamp_seconds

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


def logged_again(share, *, samples=6000):
    """Each row's sample number."""
    return np.repeat(np.arange(samples), 1 + (np.random.default_rng(0).random(samples) < share))


@pytest.mark.parametrize("rate", [1024, 2500])
@pytest.mark.parametrize(
    "rows",
    [
        logged_again(0.02),
        logged_again(1),
        np.concatenate([np.r_[n : n + 50, n + 45 : n + 50] for n in range(0, 6000, 50)]),
    ],
    ids=["some", "all", "in batches"],
)
def test_repeated_rows_count_once_under_whole_milliseconds(monkeypatch, rate, rows):
    monkeypatch.setattr(table, "BLOCK_ROWS", 333)
    log = {"time": (rows / rate).round(3), "a": np.sin(rows)}
    recording = jointdx.read(log)
    assert recording["j1.a"].tolist() == np.sin(np.arange(6000)).tolist()
    assert recording.sample_rate == pytest.approx(rate, rel=1e-3)
    assert f"{len(rows) - 6000} rows" in jointdx.check(log)[0].problems[0]


@pytest.mark.parametrize("stamp_s", [0.001, 1])
@pytest.mark.parametrize("levels", [1, 3, 300])
def test_samples_that_are_equal_by_chance_are_no_repeats(stamp_s, levels):
    values = np.random.default_rng(0).integers(levels, size=20_000)
    recording = jointdx.read({"time [s]": np.arange(20_000) // (2000 * stamp_s) * stamp_s, "a": values})
    assert (recording["j1.a"].tolist(), recording.sample_rate) == (values.tolist(), 2000)


@pytest.mark.parametrize("share", [0, 0.3])
def test_drives_that_are_off_lose_no_sample_and_do_not_bias_the_rate(share):
    rows = logged_again(share, samples=12_000)
    recording = jointdx.read({"time": rows // 2 / 1000, "a": np.where(rows < 8000, np.sin(rows), 0)})
    assert recording.sample_rate == 2000
    assert np.count_nonzero(recording.time_s < 4) == 8000
    assert np.count_nonzero(recording.time_s >= 4) >= 4000


@pytest.mark.parametrize("block_rows", [5, 5000])
@pytest.mark.parametrize("neighbour", [-1, 1])
def test_samples_that_share_a_fine_clocks_stamp_get_their_own_times_back(monkeypatch, block_rows, neighbour):
    monkeypatch.setattr(table, "BLOCK_ROWS", block_rows)
    rows = np.arange(2500)
    stamps = ((rows + np.random.default_rng(0).uniform(-0.1, 0.1, 2500) * (rows > 0)) / 400).round(6)
    stamps[60::125] = stamps[60 + neighbour :: 125]
    log = {"time": stamps, "a": np.sin(rows)}
    recording = jointdx.read(log)
    assert recording["j1.a"].tolist() == np.sin(rows).tolist()
    assert recording.time_s == pytest.approx(rows / 400, abs=0.11 / 400)
    assert recording.sample_rate == pytest.approx(400, rel=1e-4)
    assert "20 rows have another row's stamp" in jointdx.check(log)[0].problems[0]


def steps_of(hours):
    """Twice through that many hours, once a minute."""
    return np.tile(np.arange(0, hours * 3600, 60), 2)


@pytest.mark.parametrize("hours", [1, 12, 24])
@pytest.mark.parametrize("first_s", [0, 5000])
def test_two_runs_as_long_as_a_dial_are_two_runs(hours, first_s):
    time_s = first_s + steps_of(hours)
    [problem] = jointdx.check({"time [s]": time_s, "a": np.sin(np.arange(len(time_s)))})[0].problems
    assert "2 runs" in problem


@pytest.mark.parametrize(
    ("hours", "spelling", "runs"), [(1, "%M:%S.0", 1), (24, "%H:%M:%S", 1), (1, "%H:%M:%S", 2), (12, "%H:%M:%S", 2)]
)
def test_a_clock_that_starts_at_zero_runs_on_only_if_it_can_count_no_further(tmp_path, hours, spelling, runs):
    rows = [f"{time.strftime(spelling, time.gmtime(at_s))},{np.sin(n)}\n" for n, at_s in enumerate(steps_of(hours))]
    (tmp_path / "a.csv").write_text("time,a\n" + "".join(rows))
    assert np.count_nonzero(np.diff(jointdx.read(tmp_path / "a.csv").time_s) != 60) == runs - 1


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
