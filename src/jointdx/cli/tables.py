"""Results as text for people."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from jointdx.cli.terminal import printable

if TYPE_CHECKING:
    from jointdx.diagnosis import Diagnosis
    from jointdx.evaluation.results import Evaluation, Score

_COLOURS = {"healthy": "green", "fault": "red", "anomaly": "yellow", "cannot_judge": "yellow"}
_SPANS_SHOWN = 3
SIMULATED = "These results rest on simulated data."


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, numbers: Sequence[str] = ()) -> None:
    """``numbers`` names the columns to align right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in header:
        table.add_column(Text(name), justify="right" if name in numbers else "left", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(str(cell))) for cell in row))
    # In a pipe, a row stays on one line.
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


def print_json(content: object) -> None:
    print(json.dumps(content, indent=2))


def print_lines(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def print_training(summary: dict[str, Any], path: object) -> None:
    from jointdx.model.validation import validation_sentences

    rows = [(label, count["recordings"], count["groups"]) for label, count in summary["labels"].items()]
    print_table(("label", "recordings", "groups"), rows, numbers=("recordings", "groups"))
    print_lines("", f"Channels: {', '.join(summary['channels'])}, at {summary['sample_rate']:g} Hz.")
    if summary["cycle_s"]:
        print_lines(f"The robot repeats a cycle of {summary['cycle_s']:.4g} s.")
    print_lines(f"A recording needs at least {summary['min_duration_s']:.3g} s to be judged.")
    if summary["held_out_accuracy"] is None:
        print_lines("There was too little data to hold any out, so the confidences are not calibrated.")
    else:
        alone = any(count["groups"] == 1 for count in summary["labels"].values())
        caveat = " (same parts: some labels have one group)" if alone else ""
        print_lines(f"Balanced accuracy on held-out windows: {summary['held_out_accuracy']:.1%}{caveat}.")
    if summary["validation"]:
        print_lines(*validation_sentences(summary["validation"]))
    print_lines(*[SIMULATED] * summary["simulated"], f"Saved the {summary['method']} model to {path}.")


def print_diagnoses(diagnoses: "Sequence[Diagnosis]") -> None:
    rows = [(d.file, Text(d.status, _COLOURS[d.status]), d.label or "", _confidence(d), _spans(d)) for d in diagnoses]
    print_table(("file", "status", "label", "confidence", "when"), rows, numbers=("confidence",))
    reasons = [d.reason for d in diagnoses if d.reason and d.readable]
    if notes := reasons + [SIMULATED] * any(d.simulated for d in diagnoses):
        print_lines("", *notes)


def print_demo(trained_on: int, truth: Sequence[str], diagnoses: "Sequence[Diagnosis]") -> None:
    print_lines(
        f"Trained on {trained_on} recordings of a simulated six-joint robot. Recordings that it didn't see:", ""
    )
    rows, right = [], 0
    for label, found in zip(truth, diagnoses, strict=True):
        right += found.label == label
        diagnosis = Text(found.label or found.status, "green" if found.label == label else "red")
        rows.append((Path(found.file).stem, label, diagnosis, _confidence(found)))
    print_table(("run", "truth", "diagnosis", "sure"), rows, numbers=("sure",))
    print_lines("", f"{right} of {len(rows)} right, on simulated data.")


def print_frequencies(lines: Sequence[dict[str, Any]], speed_deg_s: float, *, with_joints: bool) -> None:
    header = "joint", "source", "order (per joint turn)", f"Hz at {speed_deg_s:g} deg/s"
    rows = [(line["joint"], line["name"], f"{line['order']:g}", f"{line['frequency_hz']:.2f}") for line in lines]
    first = 0 if with_joints else 1
    print_table(header[first:], [row[first:] for row in rows], numbers=header[2:])


def _confidence(diagnosis: "Diagnosis") -> str:
    """Rounding never makes it certain."""
    return "" if diagnosis.confidence is None else f"{min(diagnosis.confidence, 0.99):.0%}"


def print_evaluation(evaluation: "Evaluation") -> None:
    side = f"holding out each {evaluation.hold_out}" if evaluation.hold_out else "split by group"
    repeats = f", {evaluation.repeats} repeats" if evaluation.repeats > 1 else ""
    print_lines(f"{evaluation.folds} folds, {side}{repeats}.", "")
    header = "method", "per label", "balanced accuracy", "95% interval", "macro-F1", "fit s", "predict s", "model kB"
    print_table(header, map(_score_cells, evaluation.scores), numbers=header[1:])
    if evaluation.differences:
        rows = [
            (f"{d.method} - {d.other}", d.per_label or "all", f"{100 * d.difference:+.1f}", _interval(d.interval, "+"))
            for d in evaluation.differences
        ]
        header_of_differences = "paired difference", "per label", "points", "95% interval"
        print_lines("")
        print_table(header_of_differences, rows, numbers=header_of_differences[1:])
    for score in evaluation.scores:
        if score.per_label == evaluation.scores[-1].per_label:
            _print_confusion(score, evaluation.labels)
    notes = evaluation.notes + [SIMULATED] * evaluation.simulated
    if evaluation.same_parts:
        notes.append("Same parts: some groups are on both sides of a split, so expect less on a new part.")
    if notes:
        print_lines("", *notes)


def _score_cells(score: "Score") -> tuple[object, ...]:
    quality = f"{score.balanced_accuracy:.1%}", _interval(score.interval), f"{score.macro_f1:.3f}"
    cost = (
        f"{score.fit_s:.2f}",
        f"{score.predict_s:.2f}",
        f"{score.model_bytes / 1000:.0f}" if score.model_bytes else "",
    )
    return score.method, score.per_label or "all", *quality, *cost


def _print_confusion(score: "Score", labels: Sequence[str]) -> None:
    size = f", {score.per_label} per label" if score.per_label else ""
    print_lines("", f"{score.method}{size}: the truth in rows, the diagnosis in columns")
    columns = [*(str(n + 1) for n in range(len(labels))), "none"]
    rows = [(f"{n + 1} {labels[n]}", *(count or "." for count in row)) for n, row in enumerate(score.confusion)]
    print_table(("", *columns), rows, numbers=columns)


def _interval(interval: tuple[float, float], sign: str = "") -> str:
    return " to ".join(f"{100 * end:{sign}.1f}" for end in interval)


def _spans(diagnosis: "Diagnosis") -> str:
    spans = [
        f"{span.start_s:g} to {span.stop_s:g} s" + ("" if span.label == diagnosis.label else f" ({span.label})")
        for span in diagnosis.spans
    ]
    more = [f"and {len(spans) - _SPANS_SHOWN} more"] if len(spans) > _SPANS_SHOWN else []
    return ", ".join(spans[:_SPANS_SHOWN] + more)
