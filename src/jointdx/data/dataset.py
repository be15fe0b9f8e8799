"""Data sets, from a manifest, a folder of folders, or recordings in memory."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jointdx.data.entry import Entry
from jointdx.data.manifest import is_manifest, manifest_entries, read_manifest
from jointdx.errors import InputError
from jointdx.io.formats.registry import SUFFIXES, is_bag_folder, is_path, is_recording
from jointdx.io.stream import name_of
from jointdx.io.text.records import column_key
from jointdx.labels import HEALTHY, normalise_label
from jointdx.recording import Recording
from jointdx.robot import Robot, RobotLike, as_robot, checked_sample_rate

log = logging.getLogger(__name__)

_MANIFESTS = ("manifest.csv", "manifest.tsv", "manifest.xlsx")
_NOT_RECORDINGS = re.compile(
    r"(readme|licen[cs]e|notes)\b.*|events\.csv|robot\.toml|thumbs\.db|.*\.(jdx|tdms_index|db3-(shm|wal))"
)


@dataclass(frozen=True)
class Dataset:
    name: str
    entries: list[Entry]
    """Each has a label."""
    robot: Robot
    is_labelled: bool = True
    """False where all are taken for healthy, since none has a label."""


def load_dataset(
    data: Any,
    *,
    labels: Iterable[object] | None = None,
    groups: Iterable[object] | None = None,
    sample_rate: float | None = None,
    channels: Sequence[str] | None = None,
    robot: RobotLike = None,
) -> Dataset:
    """List the recordings and their labels. A ``robot.toml`` among them serves unless ``robot`` is given."""
    name = str(data) if is_path(data) else "The data"
    if is_path(data):
        if not Path(data).exists():
            raise InputError(f"{data} doesn't exist. Name a manifest, or a folder with one subfolder per label.")
        if Path(data).is_file() and not is_manifest(Path(data)):
            raise InputError(f"{data} is not a data set. Name a CSV manifest, or a folder with a subfolder per label.")
    entries = list_entries(data, sample_rate=sample_rate, channels=channels)
    if labels is not None:
        texts = _one_each(labels, entries, "labels")
        entries = [replace(entry, label=normalise_label(text) or None) for entry, text in texts]
    if groups is not None:
        entries = [replace(entry, group=text or entry.group) for entry, text in _one_each(groups, entries, "groups")]
    unlabelled = [entry for entry in entries if entry.label is None]
    if len(unlabelled) == len(entries):
        entries = [replace(entry, label=HEALTHY) for entry in entries]
    elif unlabelled:
        raise InputError(
            f"{unlabelled[0].name} has no label, though other recordings have. "
            "Give it one in the manifest, or move it into a label's folder."
        )
    known = as_robot(robot or robot_file_beside(data))
    known = replace(known, sample_rate=float(sample_rate) if sample_rate else known.sample_rate)
    return Dataset(name, entries, known, is_labelled=not unlabelled)


def robot_file_beside(data: Any) -> Path | None:
    """A data set's own robot file. A lone recording has none."""
    if not is_path(data) or not (Path(data).is_dir() or is_manifest(Path(data))):
        return None
    beside = (Path(data) if Path(data).is_dir() else Path(data).parent) / "robot.toml"
    return beside if beside.is_file() else None


def list_entries(data: Any, *, sample_rate: float | None = None, channels: Sequence[str] | None = None) -> list[Entry]:
    """Every recording in a file, folder or manifest, or in a list of those and of recordings in memory."""
    sample_rate = checked_sample_rate(sample_rate, origin="--sample-rate")
    if hasattr(data, "columns") and not isinstance(data, Recording) and "file" in map(_key, data.columns):
        rows = [{_key(key): _text(cell) for key, cell in row.items()} for row in data.to_dict("records")]
        entries = manifest_entries(((f"Row {n} of the manifest", row) for n, row in enumerate(rows)), folder=Path())
    else:
        entries = []
        for number, source in enumerate([data] if _is_one(data) else data):
            if is_path(source):
                entries += _entries_at(Path(source))
            else:
                name = name_of(source) if name_of(source) != "recording" else f"recording {number}"
                entries.append(Entry(source, name, group=name, channels=channels))
    if not entries:
        raise InputError("No recordings were given. Pass a file, a folder, a manifest or a list of recordings.")
    return [replace(entry, sample_rate=entry.sample_rate or sample_rate) for entry in entries]


def _is_one(data: Any) -> bool:
    if isinstance(data, Recording | Mapping) or is_path(data) or hasattr(data, "columns"):
        return True
    return not isinstance(data, Iterable) or getattr(data, "ndim", 3) < 3


def _entries_at(path: Path) -> list[Entry]:
    if not path.is_dir() or is_bag_folder(path):
        return read_manifest(path) if is_manifest(path) else [Entry(path, str(path), group=str(path))]
    # A workbook is refused when it is read. Passed over, it would leave its faults unlabelled, and so healthy.
    files = {file.name.lower(): file for file in path.iterdir()}
    manifest = next((files[name] for name in _MANIFESTS if name in files), None)
    if manifest is None:
        entries = _folder_entries(path)
        if not entries:
            raise InputError(f"{path} holds no recordings. jointdx reads files that end in {', '.join(SUFFIXES)}.")
        return entries
    entries = read_manifest(manifest)
    listed = {entry.source for entry in entries}
    if unlisted := [file for file in _files_in(path) if is_recording(file) and file not in listed]:
        log.warning("%s doesn't list %s, so it is left out (%d in all).", manifest, unlisted[0], len(unlisted))
    return entries


def _folder_entries(folder: Path) -> list[Entry]:
    files = _files_in(folder)
    if others := [file for file in files if not is_recording(file)]:
        log.warning("%s is in no format that jointdx reads, so it is left out (%d in all).", others[0], len(others))
    entries = []
    for file in files:
        if is_recording(file):
            *subfolders, _ = file.relative_to(folder).parts
            entries.append(Entry(file, str(file), normalise_label(subfolders[0]) if subfolders else None, str(file)))
    return entries


def _files_in(folder: Path) -> list[Path]:
    files = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__MACOSX")):
            continue
        if path.is_dir() and not is_bag_folder(path):
            if not folder.resolve().is_relative_to(path.resolve()):  # a link may point back up
                files += _files_in(path)
        elif path.name.lower() not in _MANIFESTS and not _NOT_RECORDINGS.fullmatch(path.name.lower()):
            files.append(path)
    return files


def _one_each(values: Iterable[object], entries: list[Entry], what: str) -> list[tuple[Entry, str]]:
    texts = [_text(value) for value in values]
    if len(texts) != len(entries):
        raise InputError(
            f"There are {len(texts)} {what} for {len(entries)} recordings. Pass a list of recordings, or an array "
            f"of (recordings, channels, time), and as many {what}."
        )
    return list(zip(entries, texts, strict=True))


def _key(name: object) -> str:
    return column_key(str(name))


def _text(cell: object) -> str:
    return "" if str(cell) in ("None", "nan", "<NA>", "NaT") else str(cell).strip()
