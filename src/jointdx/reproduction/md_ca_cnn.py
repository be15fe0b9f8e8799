"""The MD-CA-CNN paper's experiment: twelve methods on windows of vibration, current and torque."""

from collections.abc import Mapping

import numpy as np

from jointdx.methods.interface import Settings
from jointdx.report import figures
from jointdx.report.page import PageTable, Section
from jointdx.reproduction.jobs import Job, Outcomes, mean_and_spread
from jointdx.reproduction.paper import Paper, Scale, for_trial, split_seed
from jointdx.reproduction.samples import Samples

PUBLISHED = {
    "md-ca-cnn": (95.8, 0.39),
    "md-ca-2d-cnn": (91.8, 0.80),
    "md-ca-1d-cnn": (90.9, 0.83),
    "md-cnn": (90.7, 0.99),
    "lstm": (89.5, 1.03),
    "gru": (88.9, 1.06),
    "v-cnn": (85.1, 1.54),
    "c-cnn": (83.8, 1.83),
    "t-cnn": (82.3, 1.86),
    "random-forest": (76.4, 1.35),
    "svm": (73.5, 1.96),
    "knn": (69.9, 1.88),
}
_FOLDS = 10
_SPLITS = {"segment": "split by segment", "leaky": "random windows (leaky)"}


def plan(samples: Samples, methods: Mapping[str, Settings], scale: Scale) -> list[Job]:
    """A tenth is tested. The trainer holds out a quarter of the rest, which makes about 7:2:1."""
    rows, jobs = np.arange(len(samples.labels)), []
    for trial in range(scale.trials):
        seed = split_seed(methods, trial)
        by_segment = samples.folds(rows, count=_FOLDS, seed=seed)
        shuffled_by_label = np.lexsort((np.random.default_rng(seed).random(len(rows)), samples.labels))
        at_random = shuffled_by_label.argsort() % (by_segment.max() + 1)
        for split, folds in ("segment", by_segment), ("leaky", at_random):
            # Every fold of a short run's leaky split would only cost time to show the same.
            if split == "leaky" and trial and scale.folds < _FOLDS:
                continue
            for fold in np.unique(folds)[: scale.folds].tolist():
                train, test = rows[folds != fold], rows[folds == fold]
                tags = {"split": split, "trial": trial + 1, "fold": fold}
                groups = train if split == "leaky" else None
                jobs += [Job(name, for_trial(own, trial), train, test, tags, groups) for name, own in methods.items()]
    return jobs


def report(samples: Samples, methods: list[str], outcomes: Outcomes) -> list[Section]:
    trials = outcomes.values_of("trial")

    def per_trial(method: str, split: str) -> list[float]:
        found = (outcomes.percent(method=method, split=split, trial=trial) for trial in trials)
        return [round(float(np.mean(folds)), 2) for folds in found if folds]

    summary = PageTable(
        "accuracy",
        ["method", "by segment %", "±", "leaky %", "±", "published % (leaky, the paper's data)", "±"],
        [
            [m, *(x for split in _SPLITS for x in mean_and_spread(per_trial(m, split))), *PUBLISHED.get(m, (None,) * 2)]
            for m in methods
        ],
    )
    rows = [
        [m, split, *(per_trial(m, split) + [None] * len(trials))[: len(trials)]] for split in _SPLITS for m in methods
    ]
    published = {method: figure for method, (figure, _) in PUBLISHED.items()}
    return [
        Section(
            "Accuracy",
            "Per window, balanced over the labels; ± is the standard deviation over trials. The paper splits windows "
            f"at random, and {_leak(samples, outcomes):.0%} of such test windows here share samples with a training "
            "window. The split by segment keeps each group on one side, and is the one to trust.",
            summary,
            [
                figures.violins({m: outcomes.percent(method=m, split=split) for m in methods}, published, title=name)
                for split, name in _SPLITS.items()
            ],
        ),
        Section(
            "Trials",
            "Each trial's mean over its folds, in percent.",
            PageTable("trials", ["method", "split", *(f"trial {trial}" for trial in trials)], rows),
        ),
        Section(
            "Confusion matrices",
            "Split by segment, over all trials, in percent of each true label.",
            pictures=[
                figures.confusion_figure(outcomes.confusion(method=m, split="segment"), title=m) for m in methods
            ],
        ),
    ]


def _leak(samples: Samples, outcomes: Outcomes) -> float:
    job = next(job for job, _ in outcomes.pairs if job.tags["split"] == "leaky")
    trained, tested = samples.starts[job.train], samples.starts[job.test]
    return float(
        np.mean(trained.searchsorted(tested + samples.length) > trained.searchsorted(tested - samples.length, "right"))
    )


PAPER = Paper(
    title="MD-CA-CNN",
    preset="fusion",
    window=512,
    step=200,
    methods=list(PUBLISHED),
    quick=Scale(trials=2, per_label=100, settings={"steps": 700, "max_windows": 8000}),
    full=Scale(
        trials=5, folds=_FOLDS, per_label=None, settings={"scalogram": 512, "steps": 12_000, "max_windows": 126_000}
    ),
    plan=plan,
    report=report,
)
