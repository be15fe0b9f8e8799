"""What ``diagnose`` and ``demo`` print. The robots come last, where the eye lands."""

import textwrap
from collections.abc import Mapping, Sequence

from rich.text import Text

from jointdx.cli.tables import print_lines, print_table
from jointdx.cli.terminal import printable, say
from jointdx.diagnosis import Diagnosis
from jointdx.report import wording
from jointdx.report.remarks import Remark, remarks
from jointdx.report.standing import Standing, headline, standings, tally
from jointdx.report.verdicts import STATES

_COLOURS = {"healthy": "green", "fault": "red", "anomaly": "yellow", "cannot_judge": "yellow"}
_MOST_ROWS_OF_ROBOTS, _MOST_LINES, _MOST_ROBOTS = 30, 12, 20
_WIDTH = 100


def print_diagnoses(diagnoses: Sequence[Diagnosis], ranked: Sequence[Standing]) -> None:
    robots = [standing for standing in ranked if standing.is_robot]
    listed = diagnoses
    if robots and len(diagnoses) > _MOST_ROWS_OF_ROBOTS:
        listed = [diagnosis for diagnosis in diagnoses if not diagnosis.robot and not diagnosis.recorded_at]
    if listed:
        _print_recordings(listed)
        _print_frictions([diagnosis for diagnosis in listed if diagnosis.friction])
    notes = _bounded([d.reason for d in listed if d.reason and d.readable])
    notes += _bounded([f"New conditions in {_line(remark)}" for remark in remarks(listed, lambda d: d.new_conditions)])
    notes += _bounded([_line(remark) for remark in remarks(listed, wording.unjudged)])
    if notes:
        print_lines("", *notes)
    if len(listed) < len(diagnoses):
        print_lines(*[""] * bool(listed), f"{_counts(diagnoses)} --csv or --json lists each.")
    elif len(diagnoses) > _MOST_LINES:
        print_lines("", _counts(diagnoses))
    if robots:
        _print_robots(robots)
    if any(diagnosis.simulated for diagnosis in diagnoses):
        print_lines("", wording.SIMULATED)


def say_troubles(diagnoses: Sequence[Diagnosis]) -> None:
    warnings = [_line(remark) for remark in remarks(diagnoses, lambda diagnosis: diagnosis.warnings)]
    for line in _bounded(warnings) + _bounded([str(d.reason) for d in diagnoses if not d.readable]):
        say(line)


def print_demo(trained_on: Mapping[str, int], truth: Mapping[str, str], diagnoses: Sequence[Diagnosis]) -> None:
    taught = ", ".join(f"{count} {label}" for label, count in trained_on.items())
    print_lines(
        f"Trained on recordings of {len(truth)} simulated six-joint robots: {taught}.",
        f"Then followed them through {len(diagnoses)} later recordings. The latest of each:",
        "",
    )
    latest = {diagnosis.robot: diagnosis for diagnosis in diagnoses}
    rows = []
    for robot, label in truth.items():
        found = latest[robot]
        known = label + " (never taught)" * (label not in trained_on)
        rows.append((robot, known, wording.stated_label(found) or found.status, wording.blamed(found)))
    print_table(("robot", "truth", "diagnosis", "joint (distance)"), rows)
    _print_robots(standings(diagnoses))
    print_lines("", wording.SIMULATED)


def _print_recordings(diagnoses: Sequence[Diagnosis]) -> None:
    columns: dict[str, Sequence[object]] = {
        "file": [d.file for d in diagnoses],
        "status": [Text(d.status, _COLOURS[d.status]) for d in diagnoses],
        "label": [wording.stated_label(d) or "" if len(d.probabilities) > 1 else "" for d in diagnoses],
        "confidence": [wording.confidence(p) if (p := wording.stated_confidence(d)) else "" for d in diagnoses],
        "joint (distance)": [wording.blamed(d) for d in diagnoses],
        "when": [wording.spans(d) for d in diagnoses],
    }
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    print_table(list(filled), zip(*filled.values(), strict=True), numbers=("confidence",))


def _print_frictions(diagnoses: Sequence[Diagnosis]) -> None:
    if 0 < len(diagnoses) <= _MOST_LINES:
        print_lines("", "Change in friction, with its 95% interval:")
        print_lines(*(f"{diagnosis.file}: {wording.frictions(diagnosis)}" for diagnosis in diagnoses))


def _print_robots(robots: Sequence[Standing]) -> None:
    troubled = [standing for standing in robots if standing.verdict.state != "healthy"]
    for standing in troubled[:_MOST_ROBOTS]:
        state, finding, next_step = standing.verdict
        print_lines("", f"{standing.name}: {STATES[state]}")
        for text in finding, f"Next: {next_step}":
            print_lines(
                *textwrap.wrap(
                    printable(text),
                    _WIDTH,
                    initial_indent="  ",
                    subsequent_indent="  ",
                    break_long_words=False,
                    break_on_hyphens=False,
                )
            )
    if left_out := tally(troubled[_MOST_ROBOTS:]):
        print_lines("", f"Left out as less urgent: {', '.join(f'{STATES[s]} ({n})' for s, n in left_out.items())}.")
    healthy = [standing.name for standing in robots if standing.verdict.state == "healthy"]
    print_lines("", headline(robots) + (f" Healthy: {wording.some(healthy, 8)}." if healthy and troubled else ""))


def _counts(diagnoses: Sequence[Diagnosis]) -> str:
    counts = {status: sum(d.status == status for d in diagnoses) for status in _COLOURS}
    counts["in new conditions"] = sum(bool(d.new_conditions) for d in diagnoses)
    parts = [f"{count:,} {name}" for name, count in counts.items() if count]
    return f"{wording.counted(len(diagnoses), 'recording')}: {', '.join(parts)}."


def _line(remark: Remark) -> str:
    return f"{wording.some([diagnosis.file for diagnosis in remark.diagnoses], 1)}: {remark.text}"


def _bounded(lines: list[str]) -> list[str]:
    more = [f"And {len(lines) - _MOST_LINES:,} more, which --csv and --json give."] if lines[_MOST_LINES:] else []
    return lines[:_MOST_LINES] + more
