"""The default method: experts that each read a view of the machine, weighed by how they do on held-out groups."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from jointdx.arrays import Array, FloatArray, IntArray
from jointdx.channels import evidence_by_joint
from jointdx.data.folds import validation_folds
from jointdx.methods.auto.blend import blend, expert_weights
from jointdx.methods.auto.experts import EXPERTS, fit_task, plan_tasks, task_scores
from jointdx.methods.auto.features import Describer, channel_scale
from jointdx.methods.auto.framing import Framing, choose_framings, unusable_cycle
from jointdx.methods.auto.joints import JointStates, joint_states
from jointdx.methods.auto.order_bands import order_bands
from jointdx.methods.auto.residual import RESIDUAL, fit_residual, with_residual_scores
from jointdx.methods.interface import Fitted, HeldOut, Settings
from jointdx.methods.tiles import spread_evenly, tile
from jointdx.progress import track
from jointdx.recording import Stretch
from jointdx.robot import Robot

log = logging.getLogger(__name__)

VERSION = 2
DEFAULTS: Settings = {"without": ("nothing", *EXPERTS, RESIDUAL)}

_FOLDS = 3
_PRIOR_GROUPS = 12
_MAX_WINDOWS = 6000
_MAX_FEATURE_VALUES = 24_000_000
_CROPS_BELOW_WINDOWS = 500
_CROPS_PER_WINDOW = 4


def fit(
    stretches: Sequence[Stretch], labels: IntArray, groups: IntArray, robot: Robot, settings: Settings
) -> tuple[Fitted, HeldOut]:
    channels, sample_rate = stretches[0].channels, stretches[0].sample_rate
    framings = choose_framings(stretches, labels, groups)
    names = settings.get("label_names", ())
    if framings[0].template is None and names and (unusable := unusable_cycle(stretches, labels, groups)):
        log.warning(
            "The robot repeats a cycle of %.4g s, but most recordings of %s are shorter, so the model can't use it. "
            "Record whole cycles of every label.",
            unusable[0] / sample_rate,
            ", ".join(names[label] for label in unusable[1]),
        )
    scale, bands = channel_scale(stretches), order_bands(stretches, robot)
    joints = joint_states(names, measured=evidence_by_joint(channels))
    arrays = {"scale": scale} | _nested("orders", bands)
    panels, held_outs = [], []
    for number, framing in enumerate(framings):
        describer = Describer(channels, sample_rate, framing, scale, bands)
        panel, own, held_out = _fit_panel(stretches, labels, groups, describer, joints, settings)
        arrays |= _nested(number, own | ({} if framing.template is None else {"template": framing.template}))
        panels.append({"window": framing.window, "min_samples": framing.min_samples} | panel)
        held_outs.append(held_out)
    description: dict[str, Any] = {
        "panels": panels,
        "labels": int(labels.max()) + 1,
        "extra_labels": joints.extra_labels if joints else [],
        "cycle_s": None if framings[0].template is None else framings[0].window / sample_rate,
    }
    if settings["without"] != RESIDUAL and (found := fit_residual(stretches, labels, groups, seed=settings["seed"])):
        errors = {RESIDUAL: 1 - (found[1].accuracy or 0), "others": 1 - (held_outs[0].accuracy or 0)}
        description[RESIDUAL] = min(2 * expert_weights(errors)[RESIDUAL], 1)
        arrays |= _nested(RESIDUAL, found[0])
    return Fitted(description, arrays, framings[0].window, framings[-1].min_samples), held_outs[0]


def score(fitted: Fitted, stretches: Sequence[Stretch]) -> FloatArray:
    labels, like = fitted.description["labels"], stretches[0]
    scores = np.full((len(stretches), labels + len(fitted.extra_labels)), np.nan)
    lengths = np.array([stretch.samples for stretch in stretches])
    for number, panel in enumerate(fitted.description["panels"]):
        rows = np.flatnonzero(np.isnan(scores[:, 0]) & (lengths >= panel["min_samples"]))
        if not len(rows):
            continue
        arrays, bands = _within(number, fitted.arrays), _within("orders", fitted.arrays)
        framing = Framing(panel["window"], panel["min_samples"], arrays.get("template"))
        chosen = [stretches[row] for row in rows.tolist()]
        tiles = tile(chosen, window=framing.window)
        describer = Describer(like.channels, like.sample_rate, framing, fitted.arrays["scale"], bands)
        features = describer.features(tiles.views(chosen, framing.window))
        said = _expert_scores(((expert, _within(n, arrays)) for n, expert in enumerate(panel["tasks"])), features)
        scores[rows] = tiles.mean_per_stretch(blend(said, panel["weights"], labels=labels))
    if fitted.reads_residual:
        weight = fitted.description[RESIDUAL]
        return with_residual_scores(_within(RESIDUAL, fitted.arrays), stretches, scores, weight=weight)
    return scores


def _fit_panel(
    stretches: Sequence[Stretch],
    labels: IntArray,
    groups: IntArray,
    describer: Describer,
    joints: JointStates | None,
    settings: Settings,
) -> tuple[dict[str, Any], dict[str, Array], HeldOut]:
    """The experts for one framing: what JSON holds of them, their arrays, and their scores on held-out groups."""
    framing, count = describer.framing, int(labels.max()) + 1
    tiles = tile(stretches, window=framing.window, min_samples=framing.min_samples)
    layout = describer.layout(tiles.select(np.arange(1)).views(stretches, framing.window)[0])
    most = min(_MAX_WINDOWS, _MAX_FEATURE_VALUES // sum(map(len, layout.values())))
    tiles = tiles.select(spread_evenly(labels[tiles.owners], at_most=most))
    labels, groups = labels[tiles.owners], groups[tiles.owners]
    folds = validation_folds(labels, groups, count=_FOLDS, seed=settings["seed"])
    windows, parents = _with_crops(tiles.views(stretches, framing.window), framing)
    features = describer.features(windows)
    layout = {key: columns for key, columns in layout.items() if key[0] != settings["without"]}
    tasks = plan_tasks(layout, describer.channels, labels=count, joints=joints)
    tasks = [task for task in tasks if task.expert != settings["without"]]

    def fitted_on(rows: Array) -> list[tuple[str, dict[str, Array]]]:
        known = features[rows], labels[parents[rows]], groups[parents[rows]]
        return [(task.expert, fit_task(task, *known)) for task in tasks]

    said = {task.expert: np.zeros((len(labels), len(task.classes))) for task in tasks}
    for fold in track(np.unique(folds[folds >= 0]), "Validating"):
        rows = np.flatnonzero(folds == fold)
        for expert, scores in _expert_scores(fitted_on(folds[parents] != fold), features[rows]).items():
            said[expert][rows] = scores

    def held_out(scores: FloatArray) -> HeldOut:
        return HeldOut(scores[folds >= 0, :count], labels[folds >= 0], groups[folds >= 0], _PRIOR_GROUPS)

    weights = expert_weights({expert: 1 - (held_out(scores).accuracy or 0) for expert, scores in said.items()})
    arrays: dict[str, Array] = {}
    for number, (_, own) in enumerate(fitted_on(np.arange(len(parents)))):
        arrays |= _nested(number, own)
    panel = {"tasks": [task.expert for task in tasks], "weights": weights}
    return panel, arrays, held_out(blend(said, weights, labels=count))


def _expert_scores(tasks: Iterable[tuple[str, Mapping[str, Array]]], features: FloatArray) -> dict[str, FloatArray]:
    parts = defaultdict(list)
    for expert, arrays in tasks:
        parts[expert].append(task_scores(arrays, features))
    return {expert: np.sum(scores, axis=0) for expert, scores in parts.items()}


def _with_crops(windows: list[FloatArray], framing: Framing) -> tuple[list[FloatArray], IntArray]:
    """With few windows, only their parts can show which features are mere noise. Also gives each one's window."""
    parents = np.arange(len(windows))
    if framing.template is not None or len(windows) >= _CROPS_BELOW_WINDOWS:
        return windows, parents
    crops = []
    for window in windows:
        samples = window.shape[-1]
        # Half of a fast signal is like the whole. A slow one's fault may lie in either half, so more is kept.
        length = max(samples // 2 if framing.window >= 256 else 3 * samples // 4, framing.min_samples)
        crops += [window[:, at : at + length] for at in np.linspace(0, samples - length, _CROPS_PER_WINDOW, dtype=int)]
    return windows + crops, np.r_[parents, parents.repeat(_CROPS_PER_WINDOW)]


def _nested(prefix: object, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def _within(prefix: object, arrays: Mapping[str, Array]) -> dict[str, Array]:
    start = f"{prefix}."
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
