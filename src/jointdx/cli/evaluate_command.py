"""``jointdx evaluate``: methods compared, or a fleet's past replayed."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import jointdx
from jointdx.cli import tables
from jointdx.cli.options import Cluster, Data, Device, Json, RobotFile, SampleRate, Seed, Set, parse_settings
from jointdx.cli.terminal import SOME_UNREAD, reporting, say
from jointdx.errors import InputError

app = typer.Typer()


@app.command(epilog="Example: jointdx evaluate recordings/ --method auto --method md-ca-cnn --hold-out load")
def evaluate(
    data: Data,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="As for train, or your own as file.py:Name. Repeatable.")
    ] = None,
    hold_out: Annotated[str | None, Option(metavar="COLUMN", help="Test on each value of this column in turn.")] = None,
    repeats: Annotated[int, Option(metavar="N", help="Repeat with other splits and seeds.")] = 1,
    per_label: Annotated[str | None, Option(metavar="1,5,10", help="Training recordings per label.")] = None,
    events: Annotated[
        Path | None, Option(metavar="FILE", help="Backtest against this table of failures and repairs.")
    ] = None,
    train_share: Annotated[
        float | None, Option(metavar="0..1", help="With --events: train on this much of each history, not 0.25.")
    ] = None,
    train_days: Annotated[
        float | None, Option(metavar="N", help="With --events: train on each robot's first N days instead.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write report.html here, and the results as CSV.")] = None,
    settings: Set = None,
    sample_rate: SampleRate = None,
    robot: RobotFile = None,
    seed: Seed = 0,
    device: Device = "cpu",
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Compare methods on recordings that they didn't train on, or backtest a fleet's past.

    With --events, it trains on each robot's earliest recordings, follows the rest, and gives the days of warning
    before each failure and the false alarms per robot-month. Without, healthy recordings alone give the share of
    them that is flagged.
    """
    if events and (method or hold_out or per_label or settings or repeats != 1):
        raise InputError(
            "--events tests the health model alone, split by time. Leave out --method, --set, --hold-out, --repeats "
            "and --per-label."
        )
    if not events and (train_share, train_days) != (None, None):
        raise InputError("--train-share and --train-days belong to a backtest. Add --events FILE.")
    if out:
        from jointdx.report.results_folder import check_results_folder

        check_results_folder(out, of_backtest=events is not None)
    result: jointdx.Backtest | jointdx.Evaluation
    with reporting():
        if events:
            result = jointdx.backtest(
                data,
                events,
                train_share=train_share,
                train_days=train_days,
                sample_rate=sample_rate,
                robot=robot,
                cluster=cluster,
            )
        else:
            result = jointdx.evaluate(
                data,
                methods=method or (),
                hold_out=hold_out,
                repeats=repeats,
                per_label=_parse_counts(per_label),
                settings=parse_settings(settings),
                sample_rate=sample_rate,
                robot=robot,
                seed=seed,
                device=device,
                cluster=cluster,
            )
    if as_json:
        tables.print_json(result.to_dict())
    elif isinstance(result, jointdx.Backtest):
        tables.print_backtest(result)
    else:
        tables.print_evaluation(result)
    if out:
        say(f"Wrote {jointdx.write_results(result, out)}.")
    raise typer.Exit(SOME_UNREAD if result.skipped else 0)


def _parse_counts(text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(count) for count in text.split(",")]
    except ValueError:
        raise InputError(f"--per-label can't be {text!r}. Give whole numbers with commas, such as 1,5,10.") from None
