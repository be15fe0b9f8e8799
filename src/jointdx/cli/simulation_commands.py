"""The commands that need no recordings: demo, simulate and frequencies."""

import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from jointdx.cli import tables
from jointdx.cli.options import LOOPBACK, PORT, Cluster, Json, Port, RobotFile, Seed
from jointdx.cli.terminal import reporting, say
from jointdx.errors import InputError

app = Typer()
Count = Annotated[int | None, Option(metavar="N", help="For an RV reducer.")]
StrainWaveCount = Annotated[int | None, Option(metavar="N", help="For a strain-wave gear.")]


@app.command(epilog="Example: jointdx demo --out demo")
def demo(
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the recordings, model and report here.")] = None,
    live: Annotated[bool, Option("--live", help="Watch a few simulated robots, one of them failing.")] = False,
    port: Port = PORT,
) -> None:
    """Simulate a fleet, train on its past, follow it, and write a report."""
    if live:
        _watch_demo(out, port)
        return
    from jointdx.cli.diagnosis_tables import print_demo
    from jointdx.demo import run_demo, unused_report_name

    with tempfile.TemporaryDirectory() as scratch, reporting():
        model, truth, diagnoses, report = run_demo(out or Path(scratch), None if out else unused_report_name())
    print_demo(model.card.recordings, truth, diagnoses)
    if out:
        new = out / "new"
        tables.print_lines(f"Next, try: jointdx diagnose {out / 'model.jdx'} {new} --events {new / 'events.csv'}")
    tables.print_lines(f"Open the report in a browser: {report.resolve()}")


def _watch_demo(out: Path | None, port: int) -> None:
    from jointdx.cli.watching import run_watch
    from jointdx.live.dashboard.server import open_door
    from jointdx.live.demo import FAILING, FAULT, demo_fleet

    with open_door(host=LOOPBACK, port=port) as door, tempfile.TemporaryDirectory() as scratch:
        with reporting():
            fleet = demo_fleet(out or Path(scratch))
        say(f"The robots are simulated, in fast time. {FAILING} gets {FAULT} within a minute. Stop with Ctrl-C.")
        run_watch(fleet, door)


@app.command(epilog="Example: jointdx simulate --preset fusion --out data/fusion --per-label 30")
def simulate(
    preset: Annotated[str, Option(metavar="NAME", help="fusion, few-shot, current, wear, cobot-wear or plant.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    per_label: Annotated[int | None, Option(metavar="N", help="Recordings per label; in a fleet, per robot.")] = None,
    severity: Annotated[float | None, Option(metavar="0..1", help="Of every fault, if not the preset's own.")] = None,
    seed: Seed = 0,
    cluster: Cluster = None,
) -> None:
    """Make a simulated data set."""
    from jointdx import simulation

    with reporting():
        manifest = simulation.simulate(preset, out, per_label=per_label, severity=severity, seed=seed, cluster=cluster)
    tables.print_lines(f"Wrote the simulated {preset} data set: {manifest}")


@app.command(
    epilog="Example: jointdx frequencies --speed 100 --sun-teeth 12 --planet-teeth 42 --pins 40 --crankshafts 2"
)
def frequencies(
    speed: Annotated[float, Option(metavar="DEG/S", help="The joint's speed, in degrees per second.")],
    sun_teeth: Count = None,
    planet_teeth: Count = None,
    pins: Count = None,
    crankshafts: Count = None,
    flexspline_teeth: StrainWaveCount = None,
    circular_spline_teeth: StrainWaveCount = None,
    robot: RobotFile = None,
    as_json: Json = False,
) -> None:
    """List a reducer's fault frequencies and orders, from its tooth counts or a robot file."""
    from jointdx.reducers import fault_frequencies, reducer_from_counts
    from jointdx.robot import as_robot

    counts = {
        "sun_teeth": sun_teeth,
        "planet_teeth": planet_teeth,
        "pins": pins,
        "crankshafts": crankshafts,
        "flexspline_teeth": flexspline_teeth,
        "circular_spline_teeth": circular_spline_teeth,
    }
    given = {name: count for name, count in counts.items() if count is not None}
    if robot and given:
        raise InputError("Both a robot file and tooth counts were given. Give one of the two.")
    reducers = dict(as_robot(robot).joints) if robot else {"j1": reducer_from_counts(given)}
    if not reducers:
        raise InputError(f"{robot} describes no reducer. Add a table such as [joints.j2].")
    rows = [
        {"joint": joint, **line._asdict()}
        for joint, reducer in reducers.items()
        for line in fault_frequencies(reducer, speed_deg_s=speed)
    ]
    if as_json:
        tables.print_json(rows)
    else:
        tables.print_frequencies(rows, speed, with_joints=robot is not None)
