"""Training and test sides that share no group, or that say so where they must."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from jointdx.data.entry import Entry
from jointdx.data.folds import group_folds
from jointdx.errors import InputError
from jointdx.io.formats.registry import is_path
from jointdx.io.text.records import column_key

FOLDS = 5
_GAP_SHARE = 0.1


@dataclass(frozen=True)
class Split:
    repeat: int
    fold: str
    train: list[Entry]
    test: list[Entry]

    @property
    def same_parts(self) -> bool:
        return not {entry.group for entry in self.train}.isdisjoint(entry.group for entry in self.test)


def splits_by_group(
    entries: Sequence[Entry], extents_s: Mapping[Entry, tuple[float, float]], *, repeat: int, seed: int
) -> list[Split]:
    """Each recording is tested once. A label with one group is split by recording, or else by time, with a gap."""
    pieces: list[Entry] = []
    units: list[tuple[str, int]] = []
    for same_label in _by_label(entries).values():
        one_group = len({entry.group for entry in same_label}) == 1
        if len(same_label) == 1:
            same_label = _halves(same_label[0], *extents_s[same_label[0]])
        units += [(entry.group, len(units) + n if one_group else -1) for n, entry in enumerate(same_label)]
        pieces += same_label
    labels = [piece.label for piece in pieces]
    most_units = max(
        len({u for u, other in zip(units, labels, strict=True) if other == label}) for label in set(labels)
    )
    folds = group_folds(labels, units, count=min(FOLDS, most_units), seed=seed)
    return _splits(pieces, [str(fold + 1) for fold in folds], repeat)


def splits_by_column(entries: Sequence[Entry], column: str, *, repeat: int) -> list[Split]:
    """Each value of a manifest column is the test side once."""
    key = column_key(column)
    if key not in entries[0].columns:
        known = ", ".join(filter(None, entries[0].columns)) or "none, since there is no manifest"
        raise InputError(f"There is no column {column!r} to hold out. The manifest's columns are: {known}.")
    if blank := [entry for entry in entries if not entry.columns[key]]:
        raise InputError(f"{blank[0].name} has no {column} in the manifest. Fill it in, or hold out another column.")
    values = [_one_spelling(entry.columns[key]) for entry in entries]
    if len(set(values)) < 2:
        raise InputError(f"Every recording has the same {column}, so none can be held out. Choose another column.")
    return _splits(entries, values, repeat)


def refuse_shared_samples(entries: Sequence[Entry], hold_out: str | None) -> None:
    """Rows that overlap in one file would leak from one side of a split to the other, unless they stay together."""

    def side(entry: Entry) -> str:
        return entry.group if hold_out is None else _one_spelling(entry.columns.get(column_key(hold_out), ""))

    reaching_furthest: dict[Path, Entry] = {}
    for entry in sorted((entry for entry in entries if is_path(entry.source)), key=lambda entry: entry.start_s):
        path = Path(entry.source).resolve()
        earlier = reaching_furthest.setdefault(path, entry)
        if earlier.stop_s > entry.start_s and side(earlier) != side(entry):
            raise InputError(
                f"{entry.name} has the same samples listed under {side(earlier)!r} and {side(entry)!r}, so a test "
                f"would see its training data. Give rows that overlap the same {hold_out or 'group'}."
            )
        reaching_furthest[path] = max(earlier, entry, key=lambda entry: entry.stop_s)


def with_few_per_label(split: Split, count: int, *, seed: int) -> Split:
    """At most ``count`` training recordings per label, from as many groups as can be. Smaller counts are subsets."""
    rng = np.random.default_rng(seed)
    train = []
    for entries in _by_label(split.train).values():
        taken: dict[str, int] = defaultdict(int)
        turns = []
        for entry in (entries[n] for n in rng.permutation(len(entries))):
            turns.append((taken[entry.group], entry))
            taken[entry.group] += 1
        train += [entry for _, entry in sorted(turns, key=lambda turn: turn[0])[:count]]
    return replace(split, train=train)


def _splits(entries: Sequence[Entry], folds: Sequence[str], repeat: int) -> list[Split]:
    placed = list(zip(entries, folds, strict=True))
    return [
        Split(repeat, fold, [e for e, other in placed if other != fold], [e for e, other in placed if other == fold])
        for fold in sorted(set(folds))
    ]


def _by_label(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Sorted, so that the order of a manifest's rows decides nothing."""
    by_label = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: (entry.label, entry.group, entry.name, entry.start_s)):
        by_label[str(entry.label)].append(entry)
    return by_label


def _halves(entry: Entry, start_s: float, stop_s: float) -> list[Entry]:
    half_s = (stop_s - start_s) * (1 - _GAP_SHARE) / 2
    return [replace(entry, start_s=start_s, stop_s=start_s + half_s), replace(entry, start_s=stop_s - half_s)]


def _one_spelling(value: str) -> str:
    """20, 20.0 and 20,0 are one load, and must not be on both sides."""
    try:
        return f"{float(value.replace(',', '.')):.15g}"
    except ValueError:
        return value.casefold()
