"""Running every method on the same splits."""

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from jointdx.cluster import require_cluster
from jointdx.data.dataset import Dataset, load_dataset
from jointdx.data.entry import Entry, paths_of
from jointdx.diagnosis import Diagnosis
from jointdx.errors import InputError
from jointdx.evaluation import metrics
from jointdx.evaluation.results import Difference, Evaluation, FalseAlarms, Score, Trial
from jointdx.evaluation.splits import (
    Split,
    refuse_shared_samples,
    splits_by_column,
    splits_by_group,
    with_few_per_label,
)
from jointdx.labels import HEALTHY
from jointdx.methods.interface import Settings
from jointdx.methods.registry import DEFAULT_METHOD, own_files, settings_of_each
from jointdx.model.diagnosing import diagnose_entries
from jointdx.model.file import pack
from jointdx.model.training import dataset_labels, fit_model
from jointdx.parallel import parallel_map
from jointdx.progress import track
from jointdx.robot import Robot, RobotLike

log = logging.getLogger(__name__)


def evaluate(
    data: Any,
    *,
    labels: Iterable[object] | None = None,
    groups: Iterable[object] | None = None,
    sample_rate: float | None = None,
    channels: Sequence[str] | None = None,
    robot: RobotLike = None,
    methods: str | Sequence[str] = DEFAULT_METHOD,
    settings: Settings | None = None,
    hold_out: str | None = None,
    repeats: int = 1,
    seed: int = 0,
    device: str = "cpu",
    per_label: int | Sequence[int] | None = None,
    cluster: str | None = None,
) -> Evaluation:
    """Cross-validate by group, or by each value of the manifest's ``hold_out`` column.

    ``data`` is as for :func:`jointdx.train`. ``per_label`` lists training sizes, for a learning curve.
    Each of the ``settings`` goes to the methods that have it. Healthy recordings alone give ``false_alarms``,
    and no scores. On a Dask ``cluster``, the methods and folds run side by side.
    """
    names = [methods] if isinstance(methods, str) else list(methods or [DEFAULT_METHOD])
    chosen = settings_of_each(names, settings, seed=seed, device=device)
    counts = [] if per_label is None else np.unique(per_label).tolist()
    if repeats < 1 or any(count < 1 for count in counts):
        raise InputError("--repeats and --per-label count from 1. Give whole numbers above zero.")
    sizes: list[int | None] = counts or [None]
    require_cluster(cluster)
    dataset = load_dataset(data, labels=labels, groups=groups, sample_rate=sample_rate, channels=channels, robot=robot)
    dataset_labels(dataset)  # Refuses wrong labels before every file is read.
    extents_s, skipped = _readable(dataset)
    dataset = replace(dataset, entries=list(extents_s))
    known = dataset_labels(dataset)
    if all_healthy := known == [HEALTHY]:
        # No method has anything to learn, so each would give the same answers.
        chosen = dict([*chosen.items()][:1])

    refuse_shared_samples(dataset.entries, hold_out)
    splits = []
    for repeat in range(1, repeats + 1):
        if hold_out is None:
            splits += splits_by_group(dataset.entries, extents_s, repeat=repeat, seed=seed + repeat)
        else:
            splits += splits_by_column(dataset.entries, hold_out, repeat=repeat)
    plans = [_plan(method, chosen[method], size, split) for size, split, method in product(sizes, splits, chosen)]
    paths = [*paths_of(dataset.entries), *own_files(chosen)]
    # Here one at a time: each fit uses every core, and its time is among the results.
    with parallel_map(partial(_run, dataset.robot), plans, jobs=1, cluster=cluster, paths=paths) as outcomes:
        trials = [
            Trial(plan.method, plan.per_label, plan.split, *outcome)
            for plan, outcome in zip(track(plans, "Evaluating"), outcomes, strict=True)
        ]
    runs = {(m, size): [t for t in trials if (t.method, t.per_label) == (m, size)] for size in sizes for m in chosen}
    return Evaluation(
        labels=known,
        hold_out=hold_out,
        folds=len(splits) // repeats,
        repeats=repeats,
        seed=seed,
        same_parts=any(split.same_parts for split in splits),
        simulated=any(diagnosis.simulated for trial in trials for diagnosis in trial.diagnoses),
        scores=[] if all_healthy else [_score(run, known) for run in runs.values()],
        differences=[_difference(runs[a, size], runs[b, size]) for size in sizes for a, b in combinations(chosen, 2)],
        false_alarms=[_false_alarms(run) for run in runs.values()] if all_healthy else [],
        skipped=skipped,
        notes=_notes(splits, sizes),
        trials=trials,
    )


def _readable(dataset: Dataset) -> tuple[dict[Entry, tuple[float, float]], list[str]]:
    """When each recording that can be read starts and stops, and why the others can't."""
    extents_s, skipped = {}, []
    for entry in track(dataset.entries, "Checking"):
        try:
            stream = entry.open(dataset.robot)
            period_s = 1 / stream.known_clock().sample_rate
            last_s = max((np.nanmax(time_s, initial=0) for _, time_s in stream.blocks), default=0)
            extents_s[entry] = entry.start_s, float(last_s) + period_s
        except InputError as error:
            skipped.append(str(error))
    if not extents_s:
        raise InputError(skipped[0])
    for reason in skipped:
        log.warning("Left out: %s", reason)
    return extents_s, skipped


class _Plan(NamedTuple):
    method: str
    settings: Settings
    per_label: int | None
    split: Split


def _plan(method: str, settings: Settings, per_label: int | None, split: Split) -> _Plan:
    seed = (settings["seed"] + split.repeat - 1) % 2**32
    if per_label:
        split = with_few_per_label(split, per_label, seed=seed)
    return _Plan(method, {**settings, "seed": seed}, per_label, split)


def _run(robot: Robot, plan: _Plan) -> tuple[list[Diagnosis], float, float, int]:
    """The test side's diagnoses, the seconds to fit and to predict, and the model's size in bytes."""
    began = time.perf_counter()
    training = Dataset(f"The training side of fold {plan.split.fold}", plan.split.train, robot)
    model = fit_model(training, plan.method, plan.settings)
    fitted = time.perf_counter()
    diagnoses = diagnose_entries(model.card, model.fitted, plan.split.test)
    predict_s = time.perf_counter() - fitted
    size = len(pack(model.card, model.fitted)) if model.fitted.live is None else 0
    return diagnoses, fitted - began, predict_s, size


def _answers(trials: list[Trial]) -> tuple[list[str], list[str | None], list[str]]:
    """The truth, the guess and the group of every test recording."""
    tested = [entry for trial in trials for entry in trial.split.test]
    guess = [diagnosis.label for trial in trials for diagnosis in trial.diagnoses]
    return [str(entry.label) for entry in tested], guess, [entry.group for entry in tested]


def _score(trials: list[Trial], labels: list[str]) -> Score:
    truth, guess, groups = _answers(trials)
    confusion = metrics.confusion_matrix(truth, guess, labels)
    accuracy = metrics.balanced_accuracy(confusion)
    fit_s, predict_s, size = np.mean([(t.fit_s, t.predict_s, t.model_bytes) for t in trials], axis=0).tolist()
    return Score(
        trials[0].method,
        trials[0].per_label,
        accuracy,
        metrics.accuracy_interval(accuracy, truth, groups),
        metrics.macro_f1(confusion),
        confusion.tolist(),
        round(fit_s, 3),
        round(predict_s, 3),
        round(size) or None,
    )


def _false_alarms(trials: list[Trial]) -> FalseAlarms:
    answers = [pair for trial in trials for pair in zip(trial.split.test, trial.diagnoses, strict=True)]
    groups = [entry.group for entry, found in answers if found.status != "cannot_judge"]
    flagged = sum(bool(found.abnormal_joints) for _, found in answers)
    share = flagged / len(groups) if groups else None
    interval = None if share is None else metrics.accuracy_interval(share, [HEALTHY] * len(groups), groups)
    new = sum(bool(found.new_conditions) for _, found in answers)
    return FalseAlarms(trials[0].per_label, len(groups), flagged, share, interval, new, len(answers) - len(groups))


def _difference(trials: list[Trial], others: list[Trial]) -> Difference:
    truth, guess, groups = _answers(trials)
    hits, other_hits = (np.array(truth, object) == np.array(g, object) for g in (guess, _answers(others)[1]))
    gain = metrics.paired_difference(hits, other_hits, truth, groups)
    return Difference(trials[0].method, others[0].method, trials[0].per_label, *gain)


def _notes(splits: list[Split], sizes: list[int | None]) -> list[str]:
    notes = []
    fewest = min(np.unique([str(e.label) for e in split.train], return_counts=True)[1].min() for split in splits)
    if sizes[-1] and sizes[-1] > fewest:
        notes.append(f"Some labels have as few as {fewest} training recordings, and train on those at any larger size.")
    for split in splits:
        if unseen := sorted({str(e.label) for e in split.test} - {str(e.label) for e in split.train}):
            notes.append(f"Fold {split.fold} tests {', '.join(unseen)} without training on it, which counts as wrong.")
    return list(dict.fromkeys(notes))
