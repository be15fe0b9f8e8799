"""The Fisher-SAE paper's experiment: six methods on motor current, at each load."""

from collections.abc import Mapping

import numpy as np

from jointdx.methods.interface import Fitted, Settings
from jointdx.methods.tiles import spread_evenly
from jointdx.report import figures
from jointdx.report.page import PageTable, Section
from jointdx.reproduction.jobs import Job, Outcomes, Result, mean_and_spread
from jointdx.reproduction.paper import Paper, Scale, for_trial, split_seed
from jointdx.reproduction.samples import Samples

PUBLISHED = {
    "fisher-sae": (100, 100, 0),
    "svm": (83.10, 94.90, 1.5),
    "knn": (81.50, 94.00, 2.0),
    "lda": (83.85, 93.75, 1.8),
    "naive-bayes": (84.00, 90.18, 2.2),
    "decision-tree": (77.57, 84.37, 2.5),
}
"""No load, 8 kg, ±"""
_OWN = "fisher-sae"
_MAPPED_SAMPLES = 700


def plan(samples: Samples, methods: Mapping[str, Settings], scale: Scale) -> list[Job]:
    """70:30 by group, within each load. The search and the bottom features run once per load, on the first split."""
    searches, jobs = [], []
    for load, load_name in enumerate(samples.load_names):
        rows = np.flatnonzero(samples.loads == load)
        for trial in range(scale.trials):
            folds = samples.folds(rows, count=10, seed=split_seed(methods, trial))
            tested = folds <= 0.3 * folds.max()
            train, test = rows[~tested], rows[tested]
            for name, own in methods.items():
                settings, tags = for_trial(own, trial), {"load": load_name, "trial": trial + 1}
                settings = {**settings, "keep": "top"} if name == _OWN else settings
                inspected = name == _OWN and not trial
                jobs.append(
                    Job(name, settings, train, test, tags | {"run": "top"}, extras=_inside if inspected else None)
                )
                if inspected:
                    bottom, search = {**settings, "keep": "bottom"}, {**settings, "search": "on"}
                    jobs.append(Job(name, bottom, train, test, tags | {"run": "bottom"}, extras=_inside))
                    searches.append(Job(name, search, train, test, tags | {"run": "search"}, extras=_grid))
    # The longest first, so that no core waits for them at the end.
    return searches + jobs


def report(samples: Samples, methods: list[str], outcomes: Outcomes) -> list[Section]:
    loads = samples.load_names

    def ours(method: str) -> list[float | None]:
        return [x for load in loads for x in mean_and_spread(outcomes.percent(method=method, load=load, run="top"))]

    published = ["published, no load % (the paper's data)", "published, 8 kg %", "±"]
    header = ["method", *(x for load in loads for x in (f"% at {load}", "±")), *published]
    matrices = [
        figures.confusion_figure(outcomes.confusion(method=methods[0], load=load, run="top"), title=load)
        for load in loads
    ]
    return [
        Section(
            "Accuracy",
            "Balanced over the labels; ± is the standard deviation over trials. The classical baselines take 16 "
            "statistics of the spectrum.",
            PageTable("accuracy", header, [[m, *ours(m), *PUBLISHED.get(m, (None,) * 3)] for m in methods]),
        ),
        Section("Confusion matrices", f"{methods[0]}, over all trials, in percent of each true label.", None, matrices),
        *([_search(loads, outcomes), *_features(loads, outcomes)] if _OWN in methods else []),
    ]


def _search(loads: list[str], outcomes: Outcomes) -> Section:
    from jointdx.methods import fisher_sae

    grids = {load: outcomes.where(load=load, run="search")[0]["grid"] for load in loads}
    betas, rhos = fisher_sae.BETAS, fisher_sae.RHOS
    percent = {load: 100 * np.reshape([c["accuracy"] for c in grids[load]], (len(betas), -1)) for load in loads}
    rows = [[load, f"{beta:g}", *percent[load][n].round(2).tolist()] for load in loads for n, beta in enumerate(betas)]
    maps = [
        figures.heat_map(
            percent[load],
            title=load,
            rows=[f"{beta:g}" for beta in betas],
            columns=[f"{rho:g}" for rho in rhos],
            axes_names=("ρ", "β"),
        )
        for load in loads
    ]
    text = "Accuracy on groups held out of the training side. The paper's search chose β = 7 and ρ = 0.35."
    return Section(
        "The β × ρ grid", text, PageTable("grid", ["load", "beta", *(f"% at rho {rho:g}" for rho in rhos)], rows), maps
    )


def _features(loads: list[str], outcomes: Outcomes) -> list[Section]:
    runs = {
        (load, end): outcomes.where(method=_OWN, load=load, run=end, trial=1)[0]
        for load in loads
        for end in ("top", "bottom")
    }
    ranked = {load: sorted(runs[load, "top"]["fisher"], reverse=True) for load in loads}
    ranges = [
        [load, name, round(min(part), 2), round(max(part), 2)]
        for load in loads
        for name, part in (("top 30", ranked[load][:30]), ("bottom 30", ranked[load][-30:]))
    ]
    ranges += [["published", "top 30", 15.2, 24.8], ["published", "bottom 30", 0.5, 1.8]]
    ranks = list(range(1, len(ranked[loads[0]]) + 1))
    accuracy = [
        [load, end, round(outcomes.percent(method=_OWN, load=load, run=end, trial=1)[0], 2), published]
        for load in loads
        for end, published in (("top", "100"), ("bottom", "under 50, estimated"))
    ]
    return [
        Section(
            "Fisher ranking",
            "The first trial's features. The paper's formula grows with the number of samples, so compare ratios.",
            PageTable("ranking", ["load", "features", "lowest score", "highest score"], ranges),
            [figures.lines(ranks, ranked, title="Fisher scores", axes_names=("rank", "score"))],
        ),
        Section(
            "Top against bottom features",
            "The first trial's accuracy, and a t-SNE map of its test samples, with each end of the ranking.",
            PageTable("features", ["load", "features", "accuracy %", "published % (the paper's data)"], accuracy),
            [
                figures.clusters(np.array(run["map"]), np.array(run["mapped_labels"]), title=f"{load}, {end} features")
                for (load, end), run in runs.items()
            ],
        ),
    ]


def _inside(job: Job, fitted: Fitted, samples: Samples) -> Result:
    from sklearn.manifold import TSNE

    from jointdx.methods import fisher_sae

    rows = job.test[spread_evenly(samples.labels[job.test], at_most=_MAPPED_SAMPLES)]
    features = fisher_sae.selected_features(fitted, samples.stretches(rows))
    points = TSNE(perplexity=min(30, (len(rows) - 1) / 3), init="random", random_state=0).fit_transform(features)
    return {
        "fisher": fitted.arrays["fisher"].tolist(),
        "map": points.tolist(),
        "mapped_labels": samples.labels[rows].tolist(),
    }


def _grid(job: Job, fitted: Fitted, samples: Samples) -> Result:
    return {"grid": fitted.description["grid"]}


PAPER = Paper(
    title="Fisher-SAE",
    preset="current",
    window=2048,
    step=2048,
    methods=list(PUBLISHED),
    quick=Scale(trials=3, per_label=None, settings={"statistics": "frequency", "steps": 1000}),
    full=Scale(trials=15, per_label=None, settings={"statistics": "frequency", "steps": 3000}),
    plan=plan,
    report=report,
)
