import errno
from dataclasses import replace
from unittest.mock import patch

import pytest

import jointdx
from tests.signals import write_dataset


def test_a_disk_that_fills_up_at_the_page_leaves_the_earlier_results_whole(tmp_path):
    def contents():
        return {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    evaluation = jointdx.evaluate(write_dataset(tmp_path / "data", 2), methods=["lda"])
    jointdx.write_results(evaluation, tmp_path / "out")
    earlier = contents()
    with (
        patch("os.fsync", side_effect=[None, None, None, OSError(errno.ENOSPC, "No space left on device")]),
        pytest.raises(jointdx.InputError, match="out can't be written"),
    ):
        jointdx.write_results(replace(evaluation, seed=7), tmp_path / "out")
    assert contents() == earlier
