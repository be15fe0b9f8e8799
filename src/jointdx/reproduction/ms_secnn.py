"""The MS-SECNN paper's experiment: training sizes × shots, for three networks."""

from collections.abc import Mapping

import numpy as np

from jointdx.arrays import IntArray
from jointdx.methods.interface import Fitted, Settings
from jointdx.report import figures
from jointdx.report.page import PageTable, Section
from jointdx.reproduction.jobs import Job, Outcomes, Result, confusion_of, mean_and_spread
from jointdx.reproduction.paper import Paper, Scale, for_trial, split_seed
from jointdx.reproduction.samples import Samples

# With the paper's seven states, these are its 7, 35, 70, 350 and 1,400 samples.
_PER_LABEL = (1, 5, 10, 50, 200)
_CONFUSION_AT = (1, 50, 200)
_SHOTS = (1, 3, 5)
_TEST_PER_LABEL = 250
PUBLISHED = {("ms-secnn", 50, 5): 91.03, ("ms-secnn", 200, 5): 99.21, ("mscnn", 200, 5): 99.0}


def plan(samples: Samples, methods: Mapping[str, Settings], scale: Scale) -> list[Job]:
    """60:20:20 by group. The validation fifth stays unused, so that a size counts all that a network saw."""
    rows, jobs = np.arange(len(samples.labels)), []
    for trial in range(scale.trials):
        seed = split_seed(methods, trial)
        folds, shuffled = samples.folds(rows, count=5, seed=seed), np.random.default_rng(seed).permutation(rows)
        pool = shuffled[folds[shuffled] >= (2 if folds.max() == 4 else 1)]
        test = _first_of_each(shuffled[folds[shuffled] == 0], samples, _TEST_PER_LABEL)
        most = np.bincount(samples.labels[pool]).max()
        for size in sorted({min(size, int(most)) for size in _PER_LABEL}):
            train, tags = _first_of_each(pool, samples, size), {"trial": trial + 1, "size": size}
            jobs += [
                Job(name, for_trial(own, trial), train, test, tags, extras=_by_shots) for name, own in methods.items()
            ]
    return jobs


def report(samples: Samples, methods: list[str], outcomes: Outcomes) -> list[Section]:
    sizes = outcomes.values_of("size")
    totals = [len(next(job for job, _ in outcomes.pairs if job.tags["size"] == size).train) for size in sizes]

    def figure(method: str, size: int, shots: int) -> tuple[float | None, float | None]:
        return mean_and_spread(outcomes.percent(f"{shots}-shot", method=method, size=size))

    rows = [
        [m, total, *(x for shots in _SHOTS for x in figure(m, size, shots)), PUBLISHED.get((m, size, _SHOTS[-1]))]
        for m in methods
        for size, total in zip(sizes, totals, strict=True)
    ]
    header = [x for shots in _SHOTS for x in (f"{shots}-shot %", "±")]
    curves = [
        figures.lines(
            totals,
            {m: [figure(m, size, shots)[0] or 0 for size in sizes] for m in methods},
            title=f"{shots}-shot",
            axes_names=("training samples", "accuracy, %"),
            logarithmic=True,
        )
        for shots in _SHOTS
    ]
    matrices = [
        figures.confusion_figure(outcomes.confusion(method=methods[0], size=size), title=f"{total} training samples")
        for size, total in zip(sizes, totals, strict=True)
        if size in _CONFUSION_AT or size == sizes[-1]
    ]
    return [
        Section(
            "Accuracy by training size and shots",
            "Balanced over the labels; ± is the standard deviation over trials. Support examples are training "
            "samples, so with one per label every shot reuses it. A method that keeps no examples gives one answer for "
            "all shots. The paper's FDCNN baseline is missing, since it is cited without a title or a description.",
            PageTable(
                "accuracy", ["method", "training samples", *header, "published 5-shot % (the paper's data)"], rows
            ),
            curves,
        ),
        Section(
            "Confusion matrices", f"{methods[0]} with all its shots, in percent of each true label.", None, matrices
        ),
    ]


def _first_of_each(rows: IntArray, samples: Samples, count: int) -> IntArray:
    labels = samples.labels[rows]
    return np.sort(np.concatenate([rows[labels == label][:count] for label in np.unique(labels)]))


def _by_shots(job: Job, fitted: Fitted, samples: Samples) -> Result:
    if "shots" not in job.settings:
        return dict.fromkeys((f"{shots}-shot" for shots in _SHOTS), confusion_of(job, fitted, samples))
    from jointdx.methods.networks.few_shot import with_fewer_shots

    return {f"{shots}-shot": confusion_of(job, with_fewer_shots(fitted, shots), samples) for shots in _SHOTS}


PAPER = Paper(
    title="MS-SECNN",
    preset="few-shot",
    window=1024,
    step=1024,
    methods=["ms-secnn", "mscnn", "wdcnn"],
    quick=Scale(trials=1, per_label=None, settings={"steps": 1000}),
    full=Scale(trials=5, per_label=None, settings={"steps": 4000}),
    plan=plan,
    report=report,
)
