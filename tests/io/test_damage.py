import numpy as np
import pytest

import jointdx
from tests.io.writers import FORMATS
from tests.signals import robot_frame

FRAME = robot_frame("healthy", samples=250)
TRIALS = 30
CHECKSUMMED = ("parquet", "npz", "mat")


@pytest.fixture(scope="module", params=FORMATS)
def saved(request, tmp_path_factory):
    """A path to write to, a whole file's bytes, and what they hold."""
    path = tmp_path_factory.mktemp("damage") / f"a.{request.param}"
    FORMATS[request.param](FRAME, path)
    return path, path.read_bytes(), jointdx.read(path)


def checked(path, content):
    """The check, or None for a refusal, which must be one line that names the file."""
    path.unlink()  # A library may still have the last one open.
    path.write_bytes(content)
    [found] = jointdx.check(path)
    if found.readable:
        return found
    assert found.problems[0].startswith(str(path))
    assert "\n" not in found.problems[0]
    return None


def test_a_cut_file_gives_its_whole_part_or_a_clear_error(saved):
    path, content, whole = saved
    for length in np.random.default_rng(0).integers(len(content), size=TRIALS):
        if checked(path, content[:length]):
            part = jointdx.read(path)
            for channel in part.channels:
                values = part[channel][np.isfinite(part[channel])]
                np.testing.assert_allclose(values, whole[channel][: len(values)], rtol=1e-12)


def test_a_corrupted_file_gives_no_more_samples_than_it_had_or_a_clear_error(saved):
    path, content, whole = saved
    for rng in map(np.random.default_rng, range(TRIALS)):
        damaged = bytearray(content)
        for _ in range(rng.integers(1, 4)):
            damaged[rng.integers(min(len(content), rng.choice([500, 10**9])))] = rng.integers(256)
        if found := checked(path, damaged):
            # A header that shares the same bytes out among the channels in another way is still a valid one.
            reshared = path.suffix == ".wav" or (path.suffix == ".tdms" and found.problems)
            assert found.samples <= len(FRAME) + 1 or reshared
            if path.name[2:] in CHECKSUMMED and found.channels == list(whole.channels):
                np.testing.assert_equal(jointdx.read(path).values, whole.values)


@pytest.mark.parametrize(
    ("above", "cells", "below"), [(0, 100_000, 0), (0, 4_500_000, 9), (50_000, 4_500_000, 9), (50_000, 100_000, 9)]
)
def test_a_row_that_is_too_long_is_refused_with_the_limit(tmp_path, above, cells, below):
    (tmp_path / "a.csv").write_text("0.5,1.5\n" * above + "1," * cells + "1\n" + "0.5,1.5\n" * below)
    with pytest.raises(jointdx.InputError, match=r"a\.csv has a row of over 128 kB.* 1024 channels"):
        jointdx.read(tmp_path / "a.csv", sample_rate=10)
