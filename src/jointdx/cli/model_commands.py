"""The commands that make and use models."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import jointdx
from jointdx.cli import tables
from jointdx.cli.options import Cluster, Data, Device, Json, RobotFile, SampleRate, Seed, Set, parse_settings
from jointdx.cli.terminal import SOME_UNREAD, WRONG_INPUT, reporting, say
from jointdx.files import scratch_folder

app = typer.Typer()
Out = Annotated[Path, Option(metavar="MODEL.jdx", help="Where to write the model.")]


@app.command(epilog="Example: jointdx train recordings/ --out cell7.jdx")
def train(
    data: Data,
    out: Out,
    method: Annotated[
        str, Option(metavar="NAME", help="auto, md-ca-cnn, ms-secnn, fisher-sae, or one of their baselines.")
    ] = "auto",
    settings: Set = None,
    events: Annotated[
        Path | None, Option(metavar="FILE", help="A table of failures and repairs. No robot is learned across one.")
    ] = None,
    sample_rate: SampleRate = None,
    robot: RobotFile = None,
    seed: Seed = 0,
    device: Device = "cpu",
    as_json: Json = False,
) -> None:
    """Learn from healthy recordings alone, or from labelled faults too.

    Healthy ones give a model that finds the joint that changes. With labelled faults, it also names the fault. After
    an interruption, the same command goes on where it was.
    """
    from jointdx.model.file import check_destination

    check_destination(out)
    with reporting(), scratch_folder(out.parent / f".{out.name}.resume") as checkpoint:
        model = jointdx.train(
            data,
            method=method,
            settings=parse_settings(settings),
            sample_rate=sample_rate,
            robot=robot,
            events=events,
            seed=seed,
            device=device,
            checkpoint=checkpoint,
        )
        model.save(out)
    if as_json:
        tables.print_json(model.summary())
    else:
        tables.print_training(model.summary(), out)
    raise typer.Exit(SOME_UNREAD if model.card.skipped else 0)


@app.command(epilog="Example: jointdx diagnose cell7.jdx fleet/ --events events.csv --report health.html")
def diagnose(
    model: Annotated[Path, Argument(metavar="MODEL", help="A .jdx file from jointdx train.")],
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Recordings, folders or manifests.")],
    events: Annotated[
        Path | None, Option(metavar="FILE", help="A table of failures and repairs. A repair starts a new baseline.")
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="ROBOT", help="Which robot it is, where no manifest says.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write one offline page: verdict, trends and evidence.")
    ] = None,
    csv: Annotated[Path | None, Option(metavar="FILE.csv", help="Write a row for each recording.")] = None,
    sample_rate: SampleRate = None,
    robot: RobotFile = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Say which joint is abnormal, and with which fault, for each recording.

    A joint's distance is how far it is from healthy: above 1 is abnormal. Where a manifest gives robot and
    recorded_at, each robot is followed over time, and a change that lasts raises an alarm.
    """
    from jointdx.cli.diagnosis_tables import print_diagnoses, say_troubles
    from jointdx.report.spreadsheet import check_csv_destination
    from jointdx.report.standing import standings

    if report:
        from jointdx.report.page import check_page_destination

        check_page_destination(report)
    if csv:
        check_csv_destination(csv, paths)
    with reporting():
        diagnoses = jointdx.diagnose(
            model, paths, sample_rate=sample_rate, robot=robot, name=name, events=events, cluster=cluster
        )
        unread = [diagnosis for diagnosis in diagnoses if not diagnosis.readable]
        any_read, ranked, written = len(unread) < len(diagnoses), standings(diagnoses, events), []
        # A mistyped path must not cost the last good report.
        if csv and any_read:
            written.append(jointdx.write_csv(diagnoses, csv))
        if report and any_read:
            written.append(jointdx.write_report(diagnoses, report, events=events))
    say_troubles(diagnoses)
    if as_json:
        tables.print_json([diagnosis.to_dict() for diagnosis in diagnoses])
    elif any_read:
        print_diagnoses(diagnoses, ranked)
    for path in written:
        say(f"Wrote {path}.")
    if unread:
        raise typer.Exit(WRONG_INPUT if len(unread) == len(diagnoses) else SOME_UNREAD)


@app.command(epilog="Example: jointdx add-fault cell7.jdx new-runs/ --label j4:backlash --out cell7.jdx")
def add_fault(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model of the method ms-secnn, mscnn or wdcnn.")],
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="A few recordings of the fault.")],
    label: Annotated[str, Option("--label", metavar="LABEL", help="Such as j4:backlash.")],
    out: Out,
    sample_rate: SampleRate = None,
) -> None:
    """Teach a saved model a new fault from a few examples, without training."""
    with reporting():
        extended = jointdx.load_model(model).add_fault(label, paths, sample_rate=sample_rate)
    extended.save(out)
    tables.print_lines(f"Saved the model to {out}. It knows {', '.join(extended.labels)}.")


@app.command(epilog="Example: jointdx export cell7.jdx --out cell7.onnx")
def export(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model whose method is a network, such as md-ca-cnn.")],
    out: Annotated[Path, Option(metavar="FILE.onnx", help="Where to write it.")],
) -> None:
    """Write a network as ONNX: raw windows in, probabilities out.

    Its channels, rate, window and labels are in its metadata. The checks, the health model and the voting over time
    stay behind.
    """
    jointdx.load_model(model).export(out)
    tables.print_lines(f"Exported the network to {out}. Its metadata gives the channels, rate, window and labels.")
