"""Adding a fault to a trained model from a few examples, without training."""

from dataclasses import replace
from itertools import islice

from jointdx.data.entry import Entry
from jointdx.errors import InputError
from jointdx.health.profiles import with_examples, with_residual
from jointdx.labels import normalise_label
from jointdx.methods.interface import Fitted
from jointdx.methods.registry import get_method
from jointdx.model.card import Card
from jointdx.model.diagnosing import judgeable_stretches
from jointdx.recording import without_temperatures

_STRETCHES_PER_RECORDING = 32


def with_added_label(card: Card, fitted: Fitted, label: str, entries: list[Entry]) -> tuple[Card, Fitted]:
    add_label = card.method and getattr(get_method(card.method), "add_label", None)
    if not add_label:
        kind = f"the method {card.method}" if card.method else "healthy running alone"
        raise InputError(
            f"A model of {kind} learns a fault only by training. Train it again with the new "
            "recordings, or train with --method ms-secnn."
        )
    label = normalise_label(label)
    if not label or label in card.labels:
        raise InputError(f"The model can't take the label {label!r}: it has {', '.join(card.labels)}. Give a new one.")
    found = [list(islice(judgeable_stretches(card, fitted, entry), _STRETCHES_PER_RECORDING)) for entry in entries]
    stretches = [stretch for own in found for stretch in own]
    health = replace(card.health, signals=card.health.signals and card.health.signals.with_examples(stretches))
    extended = replace(
        card,
        labels=[*card.labels, label],
        calibration=card.calibration._replace(lift=[*card.calibration.lift, 0.0]),
        health=with_examples(health, [with_residual(health, stretch) for stretch in stretches]),
        held_out_accuracy=None,
        validation=None,
        recordings=card.recordings | {label: len(entries)},
        groups=card.groups | {label: len({entry.group for entry in entries})},
        simulated=card.simulated or any(entry.open(card.robot, wanted=()).simulated for entry in entries),
    )
    return extended, add_label(fitted, [without_temperatures(stretch) for stretch in stretches])
