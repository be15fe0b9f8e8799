"""A data set as the papers see it: equally long samples, each judged by itself."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from jointdx.arrays import IntArray
from jointdx.data.dataset import Dataset
from jointdx.data.entry import Entry
from jointdx.data.folds import group_folds
from jointdx.data.sampling import sample_training_set
from jointdx.errors import InputError
from jointdx.methods.tiles import spread_evenly, usual_length
from jointdx.model.training import dataset_labels, numbered
from jointdx.recording import Stretch, without_temperatures
from jointdx.robot import Robot

_LOAD_COLUMNS = ("load", "payload_kg")
_MOST_LOADS = 4


@dataclass(frozen=True)
class Samples:
    """Small enough to send to a worker: the signals are in a file that every process maps."""

    signals: Path
    channels: tuple[str, ...]
    sample_rate: float
    robot: Robot
    length: int
    starts: IntArray
    labels: IntArray
    groups: IntArray
    loads: IntArray
    label_names: list[str]
    load_names: list[str]
    recordings: int
    simulated: bool
    skipped: list[str]

    def stretches(self, rows: IntArray) -> list[Stretch]:
        signals = np.asarray(np.load(self.signals, mmap_mode="r"))
        return [Stretch(signals[:, n : n + self.length], self.channels, self.sample_rate) for n in self.starts[rows]]

    def folds(self, rows: IntArray, *, count: int, seed: int) -> IntArray:
        """Each row's fold, by group. There are no more folds than any label has groups, so each fold tests all."""
        labels, groups = self.labels[rows], self.groups[rows]
        counts = [len(np.unique(groups[labels == label])) for label in range(len(self.label_names))]
        if min(counts) < 2:
            raise InputError(
                f"The label {self.label_names[np.argmin(counts)]} has under two groups, so it can't be split as the "
                "paper's is. Add recordings, or use evaluate, which splits such a label by time."
            )
        return group_folds(labels.tolist(), groups.tolist(), count=min(count, *counts), seed=seed)


def cut_samples(
    dataset: Dataset, folder: Path, *, window: int, step: int, per_label: int | None, budget_values: int
) -> Samples:
    """Windows are shortened, and their step with them, where the recordings are shorter."""
    names = dataset_labels(dataset)
    if per_label:
        entries = sorted(dataset.entries, key=lambda entry: (entry.name, entry.start_s))
        rows = spread_evenly(numbered(entries, names)[0], at_most=per_label * len(names))
        dataset = replace(dataset, entries=[entries[row] for row in rows.tolist()])
    training = sample_training_set(dataset, budget_values=budget_values)
    stretches = [without_temperatures(stretch) for stretch in training.stretches]
    labels, groups = numbered(training.entries, names)
    length = min(window, usual_length(stretches, labels, groups))

    edges = np.cumsum([0, *(stretch.samples for stretch in stretches)]).tolist()
    path = folder / "signals.npy"
    signals = np.lib.format.open_memmap(path, "w+", np.float32, (len(stretches[0].channels), edges[-1]))
    starts = []
    for stretch, edge in zip(stretches, edges, strict=False):
        signals[:, edge : edge + stretch.samples] = stretch.values
        starts.append(edge + np.arange(0, stretch.samples - length + 1, max(step * length // window, 1)))
    signals.flush()
    owners = np.repeat(np.arange(len(stretches)), [len(part) for part in starts])
    load_names, loads = _loads(training.entries)
    return Samples(
        signals=path,
        channels=stretches[0].channels,
        sample_rate=stretches[0].sample_rate,
        robot=dataset.robot,
        length=length,
        starts=np.concatenate(starts),
        labels=labels[owners],
        groups=groups[owners],
        loads=loads[owners],
        label_names=names,
        load_names=load_names,
        recordings=len(set(training.entries)),
        simulated=training.simulated,
        skipped=training.skipped,
    )


def _loads(entries: list[Entry]) -> tuple[list[str], IntArray]:
    """The loads at which every label was recorded in two groups or more, or else all recordings as one load."""
    for column in _LOAD_COLUMNS:
        values, loads = np.unique([entry.columns.get(column, "") for entry in entries], return_inverse=True)
        groups: dict[tuple[int, str | None], set[str]] = {}
        for entry, load in zip(entries, loads.tolist(), strict=True):
            groups.setdefault((load, entry.label), set()).add(entry.group)
        complete = len(groups) == len(values) * len({entry.label for entry in entries})
        if 1 < len(values) <= _MOST_LOADS and complete and min(map(len, groups.values())) > 1:
            return [f"{column} {value}" for value in values], loads
    return ["all loads"], np.zeros(len(entries), np.int64)
