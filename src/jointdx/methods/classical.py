"""The papers' classical baselines: standardised statistics of each channel, and a scikit-learn classifier.

scikit-learn only fits. The classifier is stored and run as ONNX.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnxruntime

from jointdx.arrays import Array, FloatArray, IntArray
from jointdx.channels import evidence_rows
from jointdx.methods.interface import Fitted, HeldOut, Settings
from jointdx.methods.registry import needing_networks
from jointdx.methods.tiles import Tiles, fitting_window, held_out_quarter, least_samples, spread_evenly, tile
from jointdx.recording import Stretch
from jointdx.robot import Robot
from jointdx.signal.probabilities import log_softmax
from jointdx.signal.statistics import frequency_statistics, time_statistics
from jointdx.signal.windows import padded

VERSION = 1
ON_STATISTICS: Settings = {"statistics": ("time", "frequency"), "window": 0, "max_windows": 20_000}
DEFAULTS: Settings = {
    "classifier": ("random-forest", "svm", "knn", "lda", "naive-bayes", "decision-tree"),
    **ON_STATISTICS,
}

_PAPERS_WINDOW = {"time": 512, "frequency": 2048}
_BATCH = 64
_ONNX_OPTIONS: dict[str, dict[str, object]] = {
    "KNeighborsClassifier": {"optim": "cdist"},
    "LinearDiscriminantAnalysis": {"raw_scores": True},
}
# A tree or a few neighbours can give a probability of exactly 0, which one window must not impose on the rest.
_DOUBT = 0.01

Predict = Callable[[FloatArray], FloatArray]


def fit(
    stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, robot: Robot, settings: Settings
) -> tuple[Fitted, HeldOut]:
    def learn(features: FloatArray, known: IntArray) -> Array:
        return _to_onnx(_fitted_classifier(settings["classifier"], features, known, settings["seed"]), features)

    def predictor(graph: Array) -> Predict:
        return _onnx_predictor(graph, settings["classifier"])

    fitted, graph, held_out = fit_on_statistics(stretches, labels, groups, settings, learn, predictor)
    description = fitted.description | {"classifier": settings["classifier"]}
    return replace(fitted, description=description, arrays=fitted.arrays | {"onnx": graph}), held_out


def score(fitted: Fitted, stretches: Sequence[Stretch]) -> FloatArray:
    return score_on_statistics(
        fitted, stretches, _onnx_predictor(fitted.arrays["onnx"], fitted.description["classifier"])
    )


def fit_on_statistics(
    stretches: Sequence[Stretch],
    labels: IntArray,
    groups: IntArray,
    settings: Settings,
    learn: Callable[[FloatArray, IntArray], Any],
    predictor: Callable[[Any], Predict],
) -> tuple[Fitted, Any, HeldOut]:
    """The features' description, what ``learn`` made of all the windows, and scores for a quarter of the groups."""
    kind = settings["statistics"]
    window = fitting_window(stretches, labels, groups, at_most=settings["window"] or _PAPERS_WINDOW[kind])
    tiles = tile(stretches, window=window, min_samples=least_samples(window))
    tiles = tiles.select(spread_evenly(labels[tiles.owners], at_most=settings["max_windows"]))
    labels, groups = labels[tiles.owners], groups[tiles.owners]
    raw = _statistics(stretches, tiles, kind, window)
    spread = raw.std(0)
    arrays = {"centre": raw.mean(0), "spread": np.where(spread > 1e-9 * np.abs(raw).max(0), spread, np.inf)}
    fitted = Fitted({"statistics": kind}, arrays, window, least_samples(window))
    features = _standardised(raw, fitted)
    held = held_out_quarter(labels, groups, seed=settings["seed"])
    scores: FloatArray = np.zeros((0, labels.max() + 1))
    if held.any():
        scores = predictor(learn(features[~held], labels[~held]))(features[held])
    return fitted, learn(features, labels), HeldOut(scores, labels[held], groups[held])


def score_on_statistics(fitted: Fitted, stretches: Sequence[Stretch], predict: Predict) -> FloatArray:
    tiles = tile(stretches, window=fitted.window)
    raw = _statistics(stretches, tiles, fitted.description["statistics"], fitted.window)
    return tiles.mean_per_stretch(predict(_standardised(raw, fitted)))


def scores_from_probabilities(probabilities: FloatArray) -> FloatArray:
    return np.log(np.nan_to_num(probabilities).astype(np.float64) + _DOUBT)


def scores_from_margins(margins: FloatArray) -> FloatArray:
    """One margin per label, or with two labels the second's alone."""
    margins = margins.reshape(len(margins), -1).astype(np.float64)
    return log_softmax(np.c_[-margins, margins] if margins.shape[1] == 1 else margins)


def _statistics(stretches: Sequence[Stretch], tiles: Tiles, kind: str, window: int) -> FloatArray:
    rows, views, parts = evidence_rows(stretches[0].channels), tiles.views(stretches, window), []
    for start in range(0, len(views), _BATCH):
        batch = np.stack([padded(view[rows], samples=window) for view in views[start : start + _BATCH]], dtype=float)
        described = time_statistics(batch) if kind == "time" else frequency_statistics(batch, size=window)
        parts.append(described.reshape(len(batch), -1))
    return np.concatenate(parts)


def _standardised(raw: FloatArray, fitted: Fitted) -> FloatArray:
    return ((raw - fitted.arrays["centre"]) / fitted.arrays["spread"]).clip(-1e3, 1e3).astype(np.float32)


def _fitted_classifier(name: str, features: FloatArray, labels: IntArray, seed: int) -> Any:
    """At scikit-learn's defaults, except that every label weighs the same."""
    from sklearn import discriminant_analysis, ensemble, naive_bayes, neighbors, svm, tree

    counts = np.bincount(labels)
    equal = np.full(len(counts), 1 / len(counts))
    if name == "knn":
        # Neighbours have no weights, so a common label is thinned to twice the rarest.
        rows = spread_evenly(labels, at_most=2 * counts.min() * len(counts))
        return neighbors.KNeighborsClassifier(min(5, int(counts.min()))).fit(features[rows], labels[rows])
    if counts.min() == 1:
        # A label with one window has no variance to divide by, so every window gets a slightly noisy twin.
        noise = np.random.default_rng(seed).normal(0, 0.1, features.shape).astype(np.float32)
        features, labels = np.r_[features, features + noise], np.r_[labels, labels]
    classifier = {
        "random-forest": ensemble.RandomForestClassifier(class_weight="balanced", random_state=seed, n_jobs=-1),
        "svm": svm.SVC(class_weight="balanced"),
        # The plain estimate of the covariance is singular with fewer windows than features.
        "lda": discriminant_analysis.LinearDiscriminantAnalysis("lsqr", shrinkage="auto", priors=equal),
        "naive-bayes": naive_bayes.GaussianNB(priors=equal, var_smoothing=1e-4),
        "decision-tree": tree.DecisionTreeClassifier(class_weight="balanced", random_state=seed),
    }[name]
    return classifier.fit(features, labels)


def _to_onnx(classifier: Any, features: FloatArray) -> Array:
    with needing_networks("This classifier"):
        from skl2onnx import to_onnx

    options = {"zipmap": False, **_ONNX_OPTIONS.get(type(classifier).__name__, {})}
    # The converter still reads attributes that scikit-learn is phasing out.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        graph = to_onnx(classifier, features[:1], options=options, target_opset={"": 18, "ai.onnx.ml": 3})
    return np.frombuffer(graph.SerializeToString(), np.uint8)


def _onnx_predictor(graph: Array, classifier: str) -> Predict:
    session = onnxruntime.InferenceSession(graph.tobytes(), providers=["CPUExecutionProvider"])

    def predict(features: FloatArray) -> FloatArray:
        parts = [session.run(None, {"X": features[n : n + 1024]})[1] for n in range(0, len(features), 1024)]
        output = np.concatenate(parts)
        if classifier == "svm" and output.shape[1] == 2:
            output = -output  # With two labels ONNX keeps libsvm's sign, which is the opposite of scikit-learn's.
        return (scores_from_margins if classifier in ("svm", "lda") else scores_from_probabilities)(output)

    return predict
