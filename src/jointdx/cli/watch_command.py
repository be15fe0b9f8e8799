"""The commands for live robots: watch and export-alerts."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from jointdx.cli import tables
from jointdx.cli.options import LOOPBACK, PORT, Port, RobotFile, SampleRate
from jointdx.cli.terminal import reporting
from jointdx.errors import InputError

app = Typer()


@app.command(epilog="Example: jointdx watch cell7.jdx --rtde 10.0.7.21, or jointdx watch fleet.toml")
def watch(
    what: Annotated[Path, Argument(metavar="MODEL|FLEET.toml", help="A model with one source flag, or a fleet file.")],
    rtde: Annotated[str | None, Option(metavar="HOST", help="A Universal Robots controller.")] = None,
    mqtt: Annotated[str | None, Option(metavar="URL", help="Such as mqtt://broker/plant/cell7/samples.")] = None,
    opcua: Annotated[str | None, Option(metavar="URL", help="An opc.tcp:// server. Nodes come from --robot.")] = None,
    folder: Annotated[str | None, Option(metavar="DIR", help="A folder that a logger writes to.")] = None,
    replay: Annotated[str | None, Option(metavar="PATH", help="A recording, a folder or a manifest.")] = None,
    speed: Annotated[float | None, Option(metavar="TIMES", help="Of a replay. 0 is as fast as it goes.")] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="The robot's. By default the model's.")] = None,
    robot: RobotFile = None,
    sample_rate: SampleRate = None,
    webhook: Annotated[str | None, Option(metavar="URL", help="Post alerts here.")] = None,
    alert_topic: Annotated[str | None, Option(metavar="URL", help="Publish alerts to this mqtt:// topic.")] = None,
    history: Annotated[Path | None, Option(metavar="FILE", help="By default history.sqlite.")] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Beyond loopback it needs JOINTDX_TOKEN.")] = LOOPBACK,
    port: Port = PORT,
    exit_at_end: Annotated[bool, Option("--exit-at-end", help="Stop once every replay has ended.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print every verdict and alert as a line of JSON.")] = False,
) -> None:
    """Diagnose robots as they run, with a dashboard and alerts. It only ever listens to them."""
    from jointdx.cli.watching import run_watch
    from jointdx.live.dashboard.server import open_door
    from jointdx.live.fleet.file import build_fleet, read_fleet_file
    from jointdx.live.history.tables import require_known

    sources = _given(rtde=rtde, mqtt=mqtt, opcua=opcua, folder=folder, replay=replay)
    settings = _given(speed=speed, robot=robot and str(robot), sample_rate=sample_rate)
    alerts = _given(webhook=webhook, mqtt=alert_topic)
    with open_door(host=host, port=port) as door, tempfile.TemporaryDirectory() as scratch:
        if what.suffix.lower() == ".toml":
            if sources or settings or alerts or name:
                raise InputError(f"{what} is a fleet file, and flags for one robot were given too. Move them into it.")
            content, start, origin = read_fleet_file(what), what.parent, str(what)
        elif len(sources) == 1:
            robots = {name or what.stem: {"model": str(what), **sources, **settings}}
            content, start, origin = {"robots": robots, "alerts": alerts}, Path(), "The command line"
            # A trial must not mix with a real robot's history.
            history = history or (Path(scratch, "history.sqlite") if replay else None)
        else:
            raise InputError(f"{what} needs one source. Pass one of --rtde, --mqtt, --opcua, --folder and --replay.")
        with reporting():
            fleet = build_fleet(
                content | _given(history=history and str(history.absolute())), folder=start, origin=origin
            )
        if sources and not name:
            require_known(fleet.history, what.stem)
        run_watch(fleet, door, as_json=as_json, exit_at_end=exit_at_end)


@app.command(epilog="Example: jointdx export-alerts history.sqlite --with recordings/ --out more/")
def export_alerts(
    history: Annotated[Path, Argument(metavar="HISTORY", help="The history file of jointdx watch.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    earlier: Annotated[Path | None, Option("--with", metavar="DATA", help="Also list this data set's files.")] = None,
) -> None:
    """Write the signals of confirmed alerts as a data set for train."""
    from jointdx.live.alerts import exporting

    with reporting():
        recordings = exporting.export_alerts(history, out, earlier=earlier)
    tables.print_lines(f"Wrote {recordings} recordings of confirmed alerts: {out / 'manifest.csv'}")


def _given(**values: object) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
