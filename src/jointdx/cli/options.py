"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler, such as tcp://HOST:8786.")
]
Data = Annotated[
    Path,
    Argument(
        metavar="DATA", help="A manifest.csv, the folder that holds it, or a folder with one subfolder per label."
    ),
]
Device = Annotated[str, Option(metavar="NAME", help="Where networks train: cpu, cuda, ...")]
Json = Annotated[bool, Option("--json", help="Print JSON, not tables.")]
LOOPBACK, PORT = "127.0.0.1", 8470
Port = Annotated[int, Option(metavar="N", min=0, max=65535, help="The dashboard's port. 0 takes a free one.")]
RobotFile = Annotated[Path | None, Option("--robot", metavar="FILE", help="A TOML file that describes the robot.")]
SampleRate = Annotated[float | None, Option(metavar="HZ", help="The sample rate of files that have no time column.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]
Set = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a setting of the method. Repeatable.")
]


def parse_settings(pairs: list[str] | None) -> dict[str, str]:
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs or ())}
