"""The command that reruns a paper's experiment."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import jointdx
from jointdx.cli import tables
from jointdx.cli.options import Cluster, Device, RobotFile, SampleRate, Seed, Set, parse_settings
from jointdx.cli.terminal import SOME_UNREAD, reporting

app = Typer()


@app.command(epilog="Example: jointdx reproduce fisher-sae --out results/fisher-sae")
def reproduce(
    paper: Annotated[str, Argument(metavar="PAPER", help="md-ca-cnn, ms-secnn or fisher-sae.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or that of a run to go on with.")],
    data: Annotated[Path | None, Option("--data", metavar="DATA", help="Your data set, not the simulator's.")] = None,
    full: Annotated[bool, Option("--full", help="The paper's protocol, not a run of minutes.")] = False,
    method: Annotated[list[str] | None, Option(metavar="NAME", help="Run these, not the paper's list.")] = None,
    trials: Annotated[int | None, Option(metavar="N", help="How often to repeat the experiment.")] = None,
    per_label: Annotated[int | None, Option(metavar="N", help="Recordings per label.")] = None,
    settings: Set = None,
    sample_rate: SampleRate = None,
    robot: RobotFile = None,
    seed: Seed = 0,
    device: Device = "cpu",
    cluster: Cluster = None,
) -> None:
    """Rerun a paper's experiment, and write its tables and figures beside the published ones."""
    with reporting():
        result = jointdx.reproduce(
            paper,
            out,
            data=data,
            full=full,
            methods=method or (),
            settings=parse_settings(settings),
            trials=trials,
            per_label=per_label,
            sample_rate=sample_rate,
            robot=robot,
            seed=seed,
            device=device,
            cluster=cluster,
        )
    _, header, rows = result.tables[0]
    tables.print_table(header, [[*map(_cell, row)] for row in rows], numbers=header[1:])
    tables.print_lines("", *result.notes, f"All tables and figures: {result.page}")
    raise Exit(SOME_UNREAD if result.skipped else 0)


def _cell(value: object) -> object:
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else value
