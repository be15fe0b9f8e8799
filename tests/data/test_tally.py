import numpy as np
import pytest

from jointdx.data.channel_stats import ChannelStats


def tally_of(values, edges):
    tally = ChannelStats(len(values))
    for block in np.split(values, edges, axis=1):
        tally.add(block)
    return tally


@pytest.mark.parametrize("seed", range(20))
def test_the_counts_are_those_of_the_whole_recording_wherever_its_blocks_end(seed):
    random = np.random.default_rng(seed)
    noise = random.normal(size=(6, 400))
    rows = [noise[0], noise[1].clip(max=1.2), noise[2].clip(min=-0.7), np.sign(noise[3]), noise[4].clip(min=0)]
    values = np.array([*rows, np.full(400, -3.0), np.arange(400.0), np.full(400, np.nan)])
    values[:4, random.integers(400, size=5)] = np.nan
    values[0, -50:] = 0.5
    tally = tally_of(values, np.unique(random.integers(1, 400, size=seed * 3)))

    present = np.isfinite(values).sum(1)
    assert tally.present.tolist() == present.tolist()
    assert tally.changes.tolist() == (np.abs(np.diff(values)) > 0).sum(1).tolist()
    assert tally.flat.tolist() == [False] * 5 + [True, False, False]
    assert tally.always_rises[:7].tolist() == [False] * 6 + [True]
    assert tally.flat_for[[0, 6]].tolist() == [49, 0]
    assert tally.largest.tolist() == np.abs(np.nan_to_num(values)).max(1).tolist()
    # Neither the switch nor the signal that rests at zero is clipped.
    assert tally.clipped() == {
        row: (limit, np.count_nonzero(values[row] == limit) / present[row]) for row, limit in [(1, 1.2), (2, -0.7)]
    }
    assert tally.fingerprint == tally_of(values, []).fingerprint != tally_of(values[:, ::-1], []).fingerprint
