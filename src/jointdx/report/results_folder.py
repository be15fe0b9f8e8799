"""What ``evaluate --out`` writes: the figures as JSON and CSV, and a page."""

import json
import os
from dataclasses import astuple, fields
from pathlib import Path

import numpy as np

from jointdx.evaluation.backtesting import Backtest, Followed
from jointdx.evaluation.outcomes import AlarmOutcome, FailureOutcome
from jointdx.evaluation.results import EVALUATION_FILES, Evaluation, check_folder
from jointdx.files import filling, replacing, write_csv
from jointdx.report import result_tables as tables
from jointdx.report import spreadsheet
from jointdx.report.figures import confusion_figure, lines
from jointdx.report.health_report import MOST_TRENDS, has_trend, trend
from jointdx.report.page import REPORT, PageTable, Picture, Section, check_page_destination, write_page
from jointdx.report.wording import counted

_BACKTEST_FILES = ("backtest.json", "failures.csv", "alarms.csv", "robots.csv", "diagnoses.csv")
_MOST_ROWS, _MOST_LABELS_DRAWN = 200, 24


def write_results(result: Evaluation | Backtest, folder: str | os.PathLike[str]) -> Path:
    """Write what :func:`jointdx.evaluate` or :func:`jointdx.backtest` gave, and return the path of its page.

    Earlier results in the folder stay as they are unless all of the new ones can be written.
    """
    check_results_folder(Path(folder), of_backtest=isinstance(result, Backtest))
    if isinstance(result, Backtest):
        title, sections = "Backtest", _backtest_sections(result)
        lead = tables.backtest_lead(result) + tables.backtest_notes(result)
    else:
        title, sections = "Evaluation", _evaluation_sections(result)
        best = sorted(result.scores, key=lambda score: -score.balanced_accuracy)[:1]
        lead = [f"The best balanced accuracy is {s.balanced_accuracy:.1%}, by {s.method}." for s in best]
        lead += tables.evaluation_lead(result) + tables.evaluation_notes(result)
    if result.skipped:
        lead.append(f"{counted(len(result.skipped), 'recording')} couldn't be used. The first: {result.skipped[0]}")
    shown = [section for section in sections if section.pictures or (section.table and section.table.rows)]
    with filling(Path(folder), last=REPORT, replaces=()) as new:
        if isinstance(result, Backtest):
            _save_backtest(result, new)
        else:
            result.save(new)
        write_page(new / REPORT, "page.html", title=title, lead=lead, sections=shown)
    return Path(folder, REPORT)


def check_results_folder(folder: Path, *, of_backtest: bool) -> None:
    check_folder(folder, (*(_BACKTEST_FILES if of_backtest else EVALUATION_FILES), REPORT))
    check_page_destination(folder / REPORT)


def _save_backtest(backtest: Backtest, folder: Path) -> None:
    figures, failures, alarms, robots, diagnoses = (folder / name for name in _BACKTEST_FILES)
    with replacing(figures) as file:
        file.write(json.dumps(backtest.to_dict(), indent=2).encode())
    for path, kind, rows in (
        (failures, FailureOutcome, backtest.failures),
        (alarms, AlarmOutcome, backtest.alarms),
        (robots, Followed, backtest.robots),
    ):
        header = [*(field.name for field in fields(kind)), "simulated"]
        write_csv(path, [header, *((*astuple(row), backtest.simulated) for row in rows)])
    spreadsheet.write_csv(backtest.diagnoses, diagnoses)


def _section(title: str, text: str, grid: tables.TextTable, pictures: list[Picture] | None = None) -> Section:
    if len(grid.rows) > _MOST_ROWS:
        text += (
            f" Only the first {_MOST_ROWS} of {len(grid.rows):,} rows are shown. The files beside this page have all."
        )
    return Section(title, text, PageTable(title, grid.header, grid.rows[:_MOST_ROWS]), pictures or ())


def _backtest_sections(backtest: Backtest) -> list[Section]:
    troubled = {failure.robot for failure in backtest.failures} | {alarm.robot for alarm in backtest.alarms}
    robots = sorted(
        (r for r, history in backtest.histories.items() if has_trend(history)), key=lambda r: r not in troubled
    )
    trends = "Each joint's distance from its healthy behaviour, after the training period."
    if left_out := len(robots[MOST_TRENDS:]):
        trends += f" Those with failures or alarms come first. Left out: {counted(left_out, 'robot')}."
    return [
        _section("Failures", "A warning is a lasting alarm that stood at the failure.", tables.failure_grid(backtest)),
        _section(
            "Lasting alarms",
            "An alarm is false if no failure of its robot follows while it stands.",
            tables.alarm_grid(backtest),
        ),
        Section("Trends", trends, None, [trend(r or "The robot", backtest.histories[r]) for r in robots[:MOST_TRENDS]]),
        _section("Robots", "How many recordings each gave to training and to the test.", tables.robot_grid(backtest)),
    ]


def _evaluation_sections(evaluation: Evaluation) -> list[Section]:
    sections = [
        _section("False alarms", "Healthy recordings that were called abnormal.", tables.false_alarm_grid(evaluation)),
        _section(
            "Methods",
            "On recordings that they didn't train on. The interval counts each group as one trial.",
            tables.score_grid(evaluation),
            _learning_curve(evaluation),
        ),
        _section("Differences", "In balanced accuracy, on the same recordings.", tables.difference_grid(evaluation)),
    ]
    grids = tables.confusion_grids(evaluation)
    for (name, grid), score in zip(grids.items(), evaluation.scores[-len(grids) :], strict=True):
        counts = np.array(score.confusion)[:, :-1]
        pictures = [confusion_figure(counts, title="% of those judged")] if len(counts) <= _MOST_LABELS_DRAWN else []
        sections.append(_section(name, "The truth in rows, the diagnosis in columns.", grid, pictures))
    return sections


def _learning_curve(evaluation: Evaluation) -> list[Picture]:
    sizes = sorted({score.per_label for score in evaluation.scores if score.per_label})
    curves: dict[str, list[float]] = {}
    for score in evaluation.scores:
        curves.setdefault(score.method, []).append(100 * score.balanced_accuracy)
    names = "training recordings per label", "balanced accuracy, %"
    return [lines(sizes, curves, title="Learning curve", axes_names=names)] if len(sizes) > 1 else []
