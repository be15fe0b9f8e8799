"""Reading a data set into a bounded number of stretches, whatever its size."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from jointdx.data.dataset import Dataset
from jointdx.data.entry import Entry
from jointdx.data.problems import ProblemLog
from jointdx.data.ranges import Ranges, learn_ranges
from jointdx.data.screening import MIN_SAMPLES, Pick, in_motion, in_one_unit, judgeable, with_useful_channels
from jointdx.data.stretches import Segmenter
from jointdx.data.survey import common_channels, common_rate, survey_all
from jointdx.errors import InputError
from jointdx.progress import track
from jointdx.recording import Stretch

BUDGET_VALUES = 64_000_000
"""Samples × channels that training holds: 256 MB, shared equally among the labels."""
# Long enough to show a robot's cycle twice at a controller's rate.
_LONGEST_STRETCH = 1 << 17
_LEAST_STRETCHES_PER_LABEL = 8


@dataclass(frozen=True)
class TrainingSet:
    stretches: list[Stretch]
    """In an order that depends on their content, not on the order or the names of the files."""
    entries: list[Entry]
    """Where each stretch came from."""
    ranges: Ranges
    skipped: list[str]
    """A sentence for each recording that is left out."""
    simulated: bool

    def without(self, entries: Collection[Entry]) -> "TrainingSet":
        rows = [row for row, entry in enumerate(self.entries) if entry not in entries]
        return replace(
            self, stretches=[self.stretches[row] for row in rows], entries=[self.entries[row] for row in rows]
        )


def sample_training_set(dataset: Dataset, *, budget_values: int = BUDGET_VALUES) -> TrainingSet:
    skipped: dict[Entry, str] = {}
    surveys = list(survey_all(dataset, skipped))
    _require_labels(dataset, [survey.entry for survey in surveys], skipped)
    channels = common_channels(surveys, skipped)
    surveys = [survey for survey in surveys if survey.entry not in skipped]
    _require_labels(dataset, [survey.entry for survey in surveys], skipped)
    sample_rate = common_rate(surveys)

    label_samples = budget_values // len(channels) // len({survey.entry.label for survey in surveys})
    pools: dict[str | None, list[Pick]] = defaultdict(list)
    held: Counter[str | None] = Counter()
    problems = ProblemLog()
    for entry in track([survey.entry for survey in surveys], "Reading"):
        try:
            picks = _sample_recording(entry, dataset, channels, sample_rate, label_samples, problems)
        except InputError as error:
            skipped[entry] = str(error)
            continue
        pools[entry.label] += picks
        held[entry.label] += _samples(picks)
        if held[entry.label] > 1.1 * label_samples:
            pools[entry.label] = _first(pools[entry.label], label_samples)
            held[entry.label] = _samples(pools[entry.label])
    picks = [pick for pool in pools.values() for pick in _first(pool, label_samples)]
    _require_labels(dataset, [pick.entry for pick in picks], skipped)
    problems.report()

    picks = in_motion(in_one_unit(with_useful_channels(_in_content_order(picks), dataset), skipped), skipped)
    _require_labels(dataset, [pick.entry for pick in picks], skipped)
    ranges = learn_ranges([pick.stretch for pick in picks], [str(pick.entry.label) for pick in picks])
    picks = judgeable(picks, ranges, skipped)
    _require_labels(dataset, [pick.entry for pick in picks], skipped)
    simulated = any(survey.simulated for survey in surveys)
    return TrainingSet([p.stretch for p in picks], [p.entry for p in picks], ranges, list(skipped.values()), simulated)


def _require_labels(dataset: Dataset, usable: list[Entry], skipped: dict[Entry, str]) -> None:
    """A model that quietly lacked a fault would call that fault something else, perhaps healthy."""
    labels = {entry.label for entry in usable}
    for entry in dataset.entries:
        if entry.label not in labels:
            lead = f"No recording labelled {entry.label} can be used: " if usable else ""
            raise InputError(lead + next(why for other, why in skipped.items() if other.label == entry.label))


def _sample_recording(
    entry: Entry,
    dataset: Dataset,
    channels: tuple[str, ...],
    sample_rate: float,
    label_samples: int,
    problems: ProblemLog,
) -> list[Pick]:
    stream = entry.open(dataset.robot, wanted=channels)
    samples = min(_LONGEST_STRETCH, label_samples // _LEAST_STRETCHES_PER_LABEL)
    segmenter = Segmenter(
        stream.known_clock(),
        channels,
        sample_rate=sample_rate,
        samples=samples,
        min_samples=MIN_SAMPLES,
        units=dataset.robot.units,
    )
    picks: list[Pick] = []
    for stretch in segmenter.cut(stream.blocks):
        fresh = replace(stretch, values=stretch.values[:, stretch.repeated :], start_s=stretch.new_s[0], repeated=0)
        if fresh.samples >= MIN_SAMPLES:
            # Lots come from the content, so that the same data gives the same sample under any names.
            lot = zlib.crc32(fresh.values[:, :: max(1, fresh.samples // 256)].tobytes())
            picks.append(Pick(0, lot, fresh, entry))
            if len(picks) * samples > label_samples and len(picks) % _LEAST_STRETCHES_PER_LABEL == 0:
                picks = _first(picks, label_samples)
    if not picks:
        empty = [channel for channel, rows in zip(channels, segmenter.missing, strict=True) if rows]
        cause = f"{empty[0]} has empty cells" if empty else f"it has {segmenter.rows} rows"
        raise InputError(f"{entry.name} has no {MIN_SAMPLES} samples in a row: {cause}. Use a longer, whole recording.")
    problems.add(entry, stream, segmenter, dataset.robot)
    kept = sorted(_first(picks, label_samples), key=lambda pick: -pick.stretch.samples)
    return [pick._replace(turn=turn) for turn, pick in enumerate(kept)]


def _first(picks: list[Pick], samples: int) -> list[Pick]:
    """The picks with the earliest turns and lowest lots, until they hold ``samples``."""
    picks = sorted(picks, key=lambda pick: (pick.turn, pick.lot, pick.entry.group))
    return picks[: np.searchsorted(np.cumsum([pick.stretch.samples for pick in picks]), samples) + 1]


def _samples(picks: list[Pick]) -> int:
    return sum(pick.stretch.samples for pick in picks)


def _in_content_order(picks: list[Pick]) -> list[Pick]:
    """Each recording's stretches stay together and in time order."""
    lots = {pick.entry: pick.lot for pick in picks if pick.turn == 0}
    return sorted(picks, key=lambda p: (p.entry.label, lots[p.entry], p.entry.group, p.stretch.start_s))
