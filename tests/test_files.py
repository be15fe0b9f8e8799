import errno
from pathlib import Path
from unittest.mock import patch

import pytest

from jointdx import InputError
from jointdx.files import filling, write_csv
from jointdx.io.text.records import read_records

EARLIER = {"page": "old", "table": "old", "stale": "old", "notes": "mine"}


def contents_of(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def write(folder, contents):
    for name, text in contents.items():
        (folder / name).write_text(text)


def test_a_new_output_replaces_the_earlier_one_and_nothing_else(tmp_path):
    write(tmp_path, EARLIER)
    with filling(tmp_path, last="page", replaces=["stale"]) as new:
        write(new, {"page": "new", "table": "new"})
    assert contents_of(tmp_path) == {"page": "new", "table": "new", "notes": "mine"}


@pytest.mark.parametrize("moves", range(5))
def test_an_interruption_among_the_moves_puts_the_earlier_output_back(tmp_path, moves):
    rename, done = Path.rename, []

    def interrupted(source, target):
        rename(source, target)
        done.append(target)
        if (tmp_path / "page").exists():
            assert (tmp_path / "page").read_text() == (tmp_path / "table").read_text()
        if len(done) == moves + 1:
            raise KeyboardInterrupt

    write(tmp_path, EARLIER)
    with (
        patch.object(Path, "rename", interrupted),
        pytest.raises(KeyboardInterrupt),
        filling(tmp_path, last="page", replaces=["stale"]) as new,
    ):
        write(new, {"page": "new", "table": "new"})
    assert contents_of(tmp_path) == EARLIER


def test_a_full_disk_leaves_no_folder_and_is_named(tmp_path):
    with (
        patch("os.fsync", side_effect=OSError(errno.ENOSPC, "No space left on device")),
        pytest.raises(InputError, match=r"out can't be written \(No space left on device\)\. Free some space"),
        filling(tmp_path / "new" / "out", last="table") as new,
    ):
        write_csv(new / "table", [])
    assert not list(tmp_path.iterdir())


def test_what_a_killed_run_left_does_not_block_the_next(tmp_path):
    killed = filling(tmp_path, last="page")
    write(killed.__enter__(), {"table": "half"})
    with filling(tmp_path, last="page") as new:
        write(new, {"page": "new"})
    assert contents_of(tmp_path) == {"page": "new"}


def test_of_two_runs_into_one_new_folder_the_first_to_finish_stays(tmp_path):
    with pytest.raises(InputError, match="never overwritten"), filling(tmp_path, last="page") as slow:
        write(slow, {"page": "slow"})
        with filling(tmp_path, last="page") as quick:
            write(quick, {"page": "quick"})
    assert contents_of(tmp_path) == {"page": "quick"}


@pytest.mark.parametrize(
    ("typed", "written"),
    [("=1+1", "'=1+1"), ("@a", "'@a"), ("'-a", "''-a"), ("-0.5", "-0.5"), ("'-0.5", "'-0.5"), ("'tis", "'tis")],
)
def test_a_cell_is_guarded_from_a_spreadsheet_and_read_back_as_typed(tmp_path, typed, written):
    write_csv(path := tmp_path / "a.csv", [["label"], [typed]])
    assert path.read_text() == f"label\n{written}\n"
    assert list(read_records(path, key="label").values()) == [{"label": typed}]
