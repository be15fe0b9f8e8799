"""What ``train`` reports of its held-out groups: where the model errs, and which recordings would help."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jointdx.methods.interface import HeldOut

_GOOD = 0.9
_CONFUSED_FROM = 0.1
_MISSED_BELOW = 0.5
_FEW_GROUPS = 3
_LISTED = 10
_NAMED = 3


def validation_report(held_out: HeldOut, labels: Sequence[str], groups: Sequence[str]) -> dict[str, Any]:
    """Plain data. Shares are of held-out windows, and each list has its worst first."""
    guesses = held_out.scores.argmax(1)
    accuracy: dict[str, float | None] = dict.fromkeys(labels)
    by_group: list[dict[str, Any]] = []
    confusions: list[dict[str, Any]] = []
    for number in np.unique(held_out.labels).tolist():
        label, own = labels[number], held_out.labels == number
        shares = (np.bincount(guesses[own], minlength=len(labels)) / own.sum()).round(4).tolist()
        accuracy[label] = shares[number]
        confusions += [
            {"label": label, "taken_for": other, "share": share}
            for other, share in zip(labels, shares, strict=True)
            if other != label and share >= _CONFUSED_FROM
        ]
        for group in np.unique(held_out.groups[own]).tolist():
            hits = guesses[own & (held_out.groups == group)] == number
            by_group.append({"group": groups[group], "label": label, "accuracy": round(float(hits.mean()), 4)})
    by_group.sort(key=lambda row: row["accuracy"])
    confusions.sort(key=lambda row: -row["share"])
    return {
        "labels": accuracy,
        "groups": len(by_group),
        "good_groups": sum(row["accuracy"] >= _GOOD for row in by_group),
        "weakest_groups": [row for row in by_group if row["accuracy"] < _GOOD][:_LISTED],
        "confusions": confusions[:_LISTED],
        "advice": _advice(accuracy, by_group),
    }


def validation_sentences(report: dict[str, Any]) -> list[str]:
    """The report's main points, for a person."""
    sentences = []
    if report["groups"]:
        weakest = _some([f"{row['group']} ({row['accuracy']:.0%})" for row in report["weakest_groups"]])
        sentences.append(
            f"Of {report['groups']} held-out groups, {report['good_groups']} were at least {_GOOD:.0%} right."
            + (f" The weakest: {weakest}." if weakest else "")
        )
    sentences += [
        f"{row['label']} was taken for {row['taken_for']} in {row['share']:.0%} of its windows."
        for row in report["confusions"][:_NAMED]
    ]
    return [*sentences, *report["advice"]]


def _advice(accuracy: dict[str, float | None], by_group: list[dict[str, Any]]) -> list[str]:
    alone, scarce, odd, overlapping = [], [], [], []
    for label in sorted(accuracy, key=lambda label: accuracy[label] or 0):
        rows = [row for row in by_group if row["label"] == label]
        missed = [row["group"] for row in rows if row["accuracy"] < _MISSED_BELOW]
        if len(rows) < 2:
            alone.append(label)
        elif (accuracy[label] or 0) >= _GOOD:
            continue
        elif len(rows) <= _FEW_GROUPS:
            scarce.append(label)
        elif missed and all(row["accuracy"] >= _GOOD for row in rows[len(missed) :]) and len(missed) <= len(rows) / 4:
            odd += missed
        else:
            overlapping.append(label)
    sentences = (
        (alone, "Nothing shows how {} would do on another run or part. Record a second group of each."),
        (scarce, "More groups of {} would help most: what is learned from so few doesn't carry over to the next."),
        (odd, "Unlike the rest of their label: {}. Check the label, or record more under those conditions."),
        (overlapping, "Errors on {} are spread over many groups. Record more, or log another signal of the joint."),
    )
    return [sentence.format(_some(names)) for names, sentence in sentences if names]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (" and others" if len(names) > _NAMED else "")
