"""Results as text for people."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from jointdx.cli.terminal import printable
from jointdx.report import result_tables
from jointdx.report.wording import SIMULATED, counted, some

if TYPE_CHECKING:
    from jointdx.evaluation.backtesting import Backtest
    from jointdx.evaluation.results import Evaluation

_MOST_BACKTEST_ROWS = 40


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
    rows = [(label, count["recordings"], count["groups"]) for label, count in summary["labels"].items()]
    print_table(("label", "recordings", "groups"), rows, numbers=("recordings", "groups"))
    print_lines("", f"Channels: {', '.join(summary['channels'])}, at {summary['sample_rate']:g} Hz.")
    if summary["cycle_s"]:
        print_lines(f"The robot repeats a cycle of {summary['cycle_s']:.4g} s.")
    print_lines(f"A recording needs at least {summary['min_duration_s']:.3g} s to be judged.")
    if summary["method"] is None:
        print_lines("Every recording is healthy, so the model finds a joint that changes, and can't name the fault.")
    else:
        print_lines(*_accuracy_sentences(summary))
    if summary["health"]:
        print_lines(*_health_sentences(summary["health"]))
    print_lines(*[SIMULATED] * summary["simulated"], f"Saved the {summary['method'] or 'health'} model to {path}.")


def _accuracy_sentences(summary: dict[str, Any]) -> list[str]:
    from jointdx.model.validation import validation_sentences

    if summary["held_out_accuracy"] is None:
        first = "There was too little data to hold any out, so the confidences are not calibrated."
    else:
        alone = any(count["groups"] == 1 for count in summary["labels"].values())
        caveat = " (same parts: some labels have one group)" if alone else ""
        first = f"Balanced accuracy on held-out windows: {summary['held_out_accuracy']:.1%}{caveat}."
    return [first, *(validation_sentences(summary["validation"]) if summary["validation"] else ())]


def _health_sentences(health: dict[str, Any]) -> list[str]:
    sentences = [
        f"The limit of healthy rests on {counted(health['groups'], 'healthy group')}, and is raised by "
        f"{health['allowance']:.0%} to allow for their number."
    ]
    if wanted := health["groups_wanted"]:
        sentences.append(f"Record {counted(wanted, 'more group')} (other days or runs), and smaller changes will show.")
    if set_aside := len(health["set_aside"]):
        sentences.append(f"Set aside as unlike the other healthy ones: {counted(set_aside, 'recording')}.")
    if robots := [robot for robot in health["robots"] if robot]:
        sentences.append(f"Robots with a baseline of their own: {some(robots, 10)}.")
    return sentences


def print_frequencies(lines: Sequence[dict[str, Any]], speed_deg_s: float, *, with_joints: bool) -> None:
    header = "joint", "source", "order (per joint turn)", f"Hz at {speed_deg_s:g} deg/s"
    rows = [(line["joint"], line["name"], f"{line['order']:g}", f"{line['frequency_hz']:.2f}") for line in lines]
    first = 0 if with_joints else 1
    print_table(header[first:], [row[first:] for row in rows], numbers=header[2:])


def print_evaluation(evaluation: "Evaluation") -> None:
    print_lines(*result_tables.evaluation_lead(evaluation))
    for grid_of in result_tables.false_alarm_grid, result_tables.score_grid, result_tables.difference_grid:
        header, rows = grid_of(evaluation)
        if rows:
            print_lines("")
            print_table(header, rows, numbers=header[1:])
    for name, (header, rows) in result_tables.confusion_grids(evaluation).items():
        print_lines("", f"{name}: the truth in rows, the diagnosis in columns")
        print_table(header, rows, numbers=header[1:])
    if notes := result_tables.evaluation_notes(evaluation):
        print_lines("", *notes)


def print_backtest(backtest: "Backtest") -> None:
    trained_on = counted(sum(robot.trained_on for robot in backtest.robots), "recording")
    robots = counted(len(backtest.robots), "robot")
    print_lines(
        f"Trained on the earliest {trained_on} of {robots}, and followed the other {len(backtest.diagnoses):,}."
    )
    for header, rows in result_tables.alarm_grid(backtest), result_tables.failure_grid(backtest):
        if rows:
            print_lines("")
            print_table(header, rows[:_MOST_BACKTEST_ROWS])
        if left_out := len(rows[_MOST_BACKTEST_ROWS:]):
            print_lines(f"And {left_out:,} more, which --out and --json give.")
    print_lines("", *result_tables.backtest_lead(backtest), *result_tables.backtest_notes(backtest))
