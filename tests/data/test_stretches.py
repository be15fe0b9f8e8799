import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jointdx.data.stretches import Segmenter
from jointdx.io.clock.rate import even_clock
from jointdx.recording import Block


def cut(values, time_s, block_rows, *, clock=None, rate=100):
    segmenter = Segmenter(clock or even_clock(100), ("j1.a",), sample_rate=rate, samples=40, min_samples=10)
    starts = range(0, len(time_s), block_rows)
    blocks = [Block(values[None, n : n + block_rows], time_s[n : n + block_rows]) for n in starts]
    return list(segmenter.cut(blocks)), segmenter


def test_no_stretch_spans_a_gap_and_the_last_of_a_run_reaches_back():
    rows = np.r_[0:90, 100:105, 200:230].astype(float)
    stretches, segmenter = cut(rows, rows / 100, 1000)
    assert [(s.values[0, 0], s.values[0, -1], s.repeated) for s in stretches] == [
        (0, 39, 0),
        (40, 79, 0),
        (50, 89, 30),
        (200, 229, 0),
    ]
    assert (segmenter.gaps, segmenter.unused_rows) == (2, 5)


def test_missing_values_are_gaps_and_repeated_rows_count_once():
    rows = np.r_[0:20, 19:40].astype(float)
    stretches, _ = cut(np.where((rows == 24) | (rows == 25), np.nan, rows), rows / 100, 7)
    assert [s.values[0].tolist() for s in stretches] == [list(range(24)), list(range(26, 40))]


def test_a_single_lost_row_is_interpolated():
    rows = np.delete(np.arange(41.0), 25)
    [stretch], segmenter = cut(rows, rows / 100, 7)
    assert (stretch.values[0].tolist(), segmenter.gaps) == (pytest.approx(range(40)), 0)


def test_rows_that_are_often_lost_are_not_made_up():
    rows = np.delete(np.arange(50.0), np.s_[4::5])
    assert cut(rows, rows / 100, 7)[0] == []


@given(st.integers(0, 1000), st.integers(1, 300), st.booleans(), st.sampled_from([100, 40]))
def test_the_block_size_changes_no_stretch(seed, block_rows, jitters, rate):
    rng = np.random.default_rng(seed)
    time_s = rng.choice([0.01, 0, 0.2, -0.5], 600, p=[0.98, 0.01, 0.005, 0.005]).cumsum()
    values = np.where(rng.random(600) < 0.005, np.nan, rng.normal(size=600))
    clock = even_clock(100)._replace(jitters=jitters)

    def outcome(rows):
        stretches, segmenter = cut(values, time_s, rows, clock=clock, rate=rate)
        return [(s.values.tolist(), s.start_s, s.repeated) for s in stretches], segmenter.gaps, segmenter.unused_rows

    assert outcome(600)[0]
    assert outcome(block_rows) == outcome(600)


def test_a_faster_recording_is_brought_to_the_models_rate():
    time_s = np.arange(400) / 100
    stretches, _ = cut(np.sin(3 * time_s), time_s, 64, rate=50)
    assert np.concatenate([s.values[0] for s in stretches]) == pytest.approx(np.sin(3 * time_s[::2]), abs=0.01)
