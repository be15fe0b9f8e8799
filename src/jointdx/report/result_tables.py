"""An evaluation and a backtest as sentences and tables, alike in the terminal and on the page."""

from typing import TYPE_CHECKING, NamedTuple

from jointdx.report.wording import SIMULATED, counted, duration, figure, minute

if TYPE_CHECKING:
    from jointdx.evaluation.backtesting import Backtest
    from jointdx.evaluation.results import Evaluation, Score

_ALARM_OUTCOMES = {"warning": "a failure followed", "other_joint": "another joint failed", "late": "after the failure"}


class TextTable(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[object, ...]]


def evaluation_lead(evaluation: "Evaluation") -> list[str]:
    side = f"holding out each {evaluation.hold_out}" if evaluation.hold_out else "split by group"
    repeats = f", {evaluation.repeats} repeats" if evaluation.repeats > 1 else ""
    lead = [f"{evaluation.folds} folds, {side}{repeats}."]
    if evaluation.false_alarms:
        lead.append(
            "Every recording counts as healthy, so there is no accuracy to measure. This is how many a model flags "
            "that didn't train on them."
        )
    return lead


def evaluation_notes(evaluation: "Evaluation") -> list[str]:
    notes = evaluation.notes + [SIMULATED] * evaluation.simulated
    if evaluation.same_parts:
        notes.append("Same parts: some groups are on both sides of a split, so expect less on a new part.")
    if evaluation.false_alarms:
        notes.append(
            "A flagged recording is not yet a lasting alarm. To count those, and the days of warning before failures, "
            "give each recording a recorded_at and pass --events."
        )
    return notes


def score_grid(evaluation: "Evaluation") -> TextTable:
    header = "method", "per label", "balanced accuracy", "95% interval", "macro-F1", "fit s", "predict s", "model kB"
    return TextTable(header, [_score_cells(score) for score in evaluation.scores])


def difference_grid(evaluation: "Evaluation") -> TextTable:
    rows: list[tuple[object, ...]] = [
        (f"{d.method} - {d.other}", d.per_label or "all", f"{100 * d.difference:+.1f}", _interval(d.interval, "+"))
        for d in evaluation.differences
    ]
    return TextTable(("paired difference", "per label", "points", "95% interval"), rows)


def false_alarm_grid(evaluation: "Evaluation") -> TextTable:
    rows: list[tuple[object, ...]] = [
        (
            *(f.per_label or "all", f.judged, f.flagged),
            *(("", "") if f.share is None or f.interval is None else (f"{f.share:.1%}", _interval(f.interval))),
            *(f.new_conditions, f.unjudged),
        )
        for f in evaluation.false_alarms
    ]
    return TextTable(("trained on", "judged", "flagged", "share", "95% interval", "new conditions", "not judged"), rows)


def confusion_grids(evaluation: "Evaluation") -> dict[str, TextTable]:
    """By title, at the largest training size."""
    header = "", *(str(n + 1) for n in range(len(evaluation.labels))), "none"
    return {
        score.method + (f", {score.per_label} per label" if score.per_label else ""): TextTable(
            header,
            [(f"{n + 1} {evaluation.labels[n]}", *(c or "." for c in row)) for n, row in enumerate(score.confusion)],
        )
        for score in evaluation.scores
        if score.per_label == evaluation.scores[-1].per_label
    }


def backtest_lead(backtest: "Backtest") -> list[str]:
    found = backtest.summary()
    tested = found["warned"] + found["missed"]
    lead = [f"Warned of {found['warned']} of {counted(tested, 'failure')}" if tested else "No failure could be tested"]
    if found["warned"]:
        least, median = duration(found["least_warning_days"]), duration(found["median_warning_days"])
        lead[0] += f", {median} ahead" + (f" at the median and {least} at the least" if found["warned"] > 1 else "")
    lead[0] += "."
    if named := found["right_joint"] + found["wrong_joint"]:
        lead[0] += f" The right joint was named in {found['right_joint']} of {named}."
    if found["robot_months"]:
        lead.append(
            f"{counted(found['false_alarms'], 'false alarm')} in {figure(found['robot_months'], 3)} robot-months: "
            f"{figure(found['false_alarms_per_robot_month'])} per robot-month, and at most "
            f"{figure(found['false_alarms_per_robot_month_at_most'])} with 95% confidence."
        )
    else:
        lead.append("Too few recordings could be judged to give a rate of false alarms.")
    return lead


def backtest_notes(backtest: "Backtest") -> list[str]:
    found = backtest.summary() | {"unjudged": sum(robot.unjudged for robot in backtest.robots)}
    sentences = {
        "false_alarms_still_open": "Counted as false, though still open when the data ends: {}.",
        "other_joint_alarms": "Not counted as false, since another joint of the robot failed meanwhile: {}.",
        "late_alarms": "Neither a warning nor false, since raised only after the failure: {}.",
    }
    notes = [text.format(counted(found[key], "alarm")) for key, text in sentences.items() if found[key]]
    if found["untested"]:
        notes.append(
            f"Untested, with no followed recording in the month before: {counted(found['untested'], 'failure')}."
        )
    if found["unjudged"]:
        notes.append(f"{counted(found['unjudged'], 'recording')} couldn't be judged.")
    return notes + backtest.notes + [SIMULATED] * backtest.simulated


def failure_grid(backtest: "Backtest") -> TextTable:
    rows: list[tuple[object, ...]] = [
        (
            *(f.robot or "-", minute(f.at), f.joint or "-"),
            f.outcome if f.warning_days is None else duration(f.warning_days),
            (f.alarm_joint or "the robot") + " (wrong)" * (f.right_joint is False) if f.outcome == "warned" else "",
        )
        for f in sorted(backtest.failures, key=lambda failure: failure.outcome != "missed")
    ]
    return TextTable(("robot", "failed, UTC", "joint", "warning", "alarm on"), rows)


def alarm_grid(backtest: "Backtest") -> TextTable:
    rows: list[tuple[object, ...]] = [
        (
            *(a.robot or "-", a.joint or "-", minute(a.raised_at)),
            f"{minute(a.ended_at)} ({a.ended_by})" if a.ended_at else "still open",
            _ALARM_OUTCOMES.get(a.outcome, a.outcome),
        )
        for a in sorted(backtest.alarms, key=lambda alarm: alarm.outcome != "false")
    ]
    return TextTable(("robot", "alarm on", "raised, UTC", "ended", "outcome"), rows)


def robot_grid(backtest: "Backtest") -> TextTable:
    rows: list[tuple[object, ...]] = [
        (r.robot or "-", r.trained_on, minute(r.followed_from or ""), r.followed, r.unjudged, figure(r.months, 3))
        for r in backtest.robots
    ]
    return TextTable(("robot", "trained on", "followed from, UTC", "followed", "not judged", "months"), rows)


def _score_cells(score: "Score") -> tuple[object, ...]:
    quality = f"{score.balanced_accuracy:.1%}", _interval(score.interval), f"{score.macro_f1:.3f}"
    size = f"{score.model_bytes / 1000:.0f}" if score.model_bytes else ""
    return score.method, score.per_label or "all", *quality, f"{score.fit_s:.2f}", f"{score.predict_s:.2f}", size


def _interval(interval: tuple[float, float], sign: str = "") -> str:
    return " to ".join(f"{100 * end:{sign}.1f}" for end in interval)
