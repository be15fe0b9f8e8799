"""Training: sample the data set, let a method fit, and calibrate what it learned."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from jointdx.arrays import IntArray
from jointdx.data.dataset import Dataset, load_dataset
from jointdx.data.entry import Entry, require_times
from jointdx.data.events import read_events
from jointdx.data.sampling import sample_training_set
from jointdx.errors import InputError
from jointdx.health.fitting import fit_health
from jointdx.health.profiles import with_examples, with_residual
from jointdx.health.signals.fitting import LEAST_HEALTHY_WINDOWS
from jointdx.labels import HEALTHY, ordered_labels
from jointdx.methods.interface import Fitted, HeldOut, Settings
from jointdx.methods.registry import DEFAULT_METHOD, full_settings, get_method, is_users_own
from jointdx.methods.tiles import spread_evenly
from jointdx.model.calibration import calibrate
from jointdx.model.card import Card
from jointdx.model.drift import before_any_change
from jointdx.model.model import Model
from jointdx.model.validation import validation_report
from jointdx.recording import without_temperatures
from jointdx.robot import RobotLike

log = logging.getLogger(__name__)

MAX_LABELS = 256
_RESIDUALS_PER_LABEL = 30


def train(
    data: Any,
    *,
    labels: Iterable[object] | None = None,
    groups: Iterable[object] | None = None,
    sample_rate: float | None = None,
    channels: Sequence[str] | None = None,
    robot: RobotLike = None,
    events: str | os.PathLike[str] | None = None,
    method: str = DEFAULT_METHOD,
    settings: Settings | None = None,
    seed: int = 0,
    device: str = "cpu",
    checkpoint: str | os.PathLike[str] | None = None,
) -> Model:
    """Learn from a manifest, a folder with one subfolder per label, or a list of recordings with ``labels``.

    Healthy recordings alone give a model that finds anomalies, and names their joint but not their fault. Where
    they have times and no labels, each robot is learned from before it began to change, and in any case from one span
    between its entries in the ``events`` file.

    A recording that can't be used is left out with a warning, unless its label has no other. A network keeps its
    progress in the ``checkpoint`` folder, and the same call goes on from there after an interruption.
    """
    if is_users_own(method):
        raise InputError(f"A model file holds no code, so {method} can't be saved in one. Use evaluate or reproduce.")
    settings = full_settings(method, settings, seed=seed, device=device) | {"checkpoint": checkpoint}
    dataset = load_dataset(data, labels=labels, groups=groups, sample_rate=sample_rate, channels=channels, robot=robot)
    if events is not None:
        require_times(dataset.entries)
    fit = partial(fit_model, method_name=method, settings=settings)
    model = fit(before_any_change(dataset, [] if events is None else read_events(events), fit))
    for reason in model.card.skipped:
        log.warning("Left out: %s", reason)
    if grounds := model.card.grounds:
        for reason in grounds.set_aside + grounds.odd_robots:
            log.warning("%s", reason)
    if unwatched := model.card.health.unwatched:
        log.warning(
            "The model has no current, torque, vibration or set-point of %s, which won't be judged.",
            ", ".join(unwatched),
        )
    if model.card.method is None and method != DEFAULT_METHOD:
        log.warning("Every recording is healthy, so %s has no fault to learn, and isn't used.", method)
    if HEALTHY not in model.labels:
        log.warning("No recording is labelled healthy, so this model will find a fault in every robot.")
    return model


def fit_model(dataset: Dataset, method_name: str, settings: Settings) -> Model:
    labels = dataset_labels(dataset)
    training = sample_training_set(dataset)
    health, least, grounds, set_aside = fit_health(
        training.stretches, training.entries, *numbered(training.entries, labels), dataset.robot
    )
    training = training.without(set_aside)
    method = get_method(method_name) if len(labels) > 1 else None
    if method:
        stretches, (numbers, groups) = list(training.stretches), numbered(training.entries, labels)
        for row in spread_evenly(numbers, at_most=_RESIDUALS_PER_LABEL * len(labels)).tolist():
            stretches[row] = with_residual(health, stretches[row])
        health = with_examples(health, [stretch for stretch, number in zip(stretches, numbers, strict=True) if number])
        signals, named = [without_temperatures(stretch) for stretch in stretches], {**settings, "label_names": labels}
        fitted, held_out = method.fit(signals, numbers, groups, dataset.robot, named)
        if health.cycle:
            fitted = replace(fitted, min_samples=max(fitted.min_samples, least))
    elif grounds:
        fitted = Fitted({}, {}, health.window, least)
        held_out = HeldOut(np.zeros((0, 1)), np.zeros(0, np.int64), np.zeros(0, np.int64))
    else:
        needs_s = LEAST_HEALTHY_WINDOWS * health.window / training.stretches[0].sample_rate
        raise InputError(
            f"{dataset.name} is too little to show how healthy running varies. Record {needs_s:.3g} s or more."
        )
    sample_rate = training.stretches[0].sample_rate
    used: dict[str, set[Entry]] = {label: set() for label in labels}
    for entry, stretch in zip(training.entries, training.stretches, strict=True):
        if stretch.samples >= fitted.min_samples:
            used[str(entry.label)].add(entry)
    too_short = [
        f"{entry.name} is shorter than the {fitted.min_samples / sample_rate:.3g} s that the model needs without a "
        "gap. Record for longer."
        for entry in dict.fromkeys(training.entries)
        if entry not in used[str(entry.label)]
    ]
    calibration = calibrate(held_out)
    held_out = held_out._replace(scores=calibration.log_probabilities(held_out.scores))
    card = Card(
        method=method_name if method else None,
        method_version=method.VERSION if method else 0,
        settings={key: value for key, value in settings.items() if method and key != "checkpoint"},
        labels=labels,
        sample_rate=sample_rate,
        ranges=training.ranges,
        robot=dataset.robot,
        calibration=calibration,
        health=health,
        grounds=grounds,
        held_out_accuracy=held_out.accuracy,
        validation=validation_report(held_out, labels, list(dict.fromkeys(e.group for e in training.entries))),
        recordings={label: len(entries) for label, entries in used.items()},
        groups={label: len({entry.group for entry in entries}) for label, entries in used.items()},
        skipped=training.skipped + too_short,
        simulated=training.simulated,
        trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
        trained_with=f"jointdx {version('jointdx')}",
    )
    return Model(card, fitted)


def numbered(entries: Sequence[Entry], labels: list[str]) -> tuple[IntArray, IntArray]:
    """Each entry's label and group, as methods take them."""
    groups = {group: n for n, group in enumerate(dict.fromkeys(entry.group for entry in entries))}
    return np.array([labels.index(str(e.label)) for e in entries]), np.array([groups[e.group] for e in entries])


def dataset_labels(dataset: Dataset) -> list[str]:
    labels = ordered_labels({str(entry.label) for entry in dataset.entries})
    if len(labels) < 2 and labels != [HEALTHY]:
        raise InputError(
            f"{dataset.name} has only the label {labels[0]}, and nothing to tell it from. Add healthy recordings, "
            "in a subfolder of their own or with a label in the manifest."
        )
    if len(labels) > MAX_LABELS:
        raise InputError(f"{dataset.name} has {len(labels)} labels, and the limit is {MAX_LABELS}. Check the labels.")
    return labels
