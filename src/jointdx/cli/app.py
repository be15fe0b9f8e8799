"""The program. Each command imports the library when it runs, so that --help stays quick."""

import io
import logging
import sys
from typing import Annotated

import typer

from jointdx.cli import (
    check_command,
    evaluate_command,
    model_commands,
    reproduce_command,
    simulation_commands,
    watch_command,
)
from jointdx.cli.terminal import WRONG_INPUT, say
from jointdx.errors import InputError

app = typer.Typer(
    help="Tell which joint of an industrial robot is failing, and how, from its current, torque and vibration.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.add_typer(check_command.app)
app.add_typer(model_commands.app)
app.add_typer(evaluate_command.app)
app.add_typer(watch_command.app)
app.add_typer(simulation_commands.app)
app.add_typer(reproduce_command.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"jointdx {version('jointdx')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label or a name may hold letters that the locale lacks. Standard error escapes them already.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Dask logs tracebacks when its scheduler goes away, which ends in a sentence of ours.
    logging.getLogger("distributed.client").disabled = True
    try:
        app(prog_name="jointdx")
    except InputError as error:
        say(str(error))
        sys.exit(WRONG_INPUT)
    except OSError as error:
        if error.filename:
            say(f"{error.filename} can't be used ({error.strerror}). Check the path and its permissions.")
        else:
            say(f"Reading or writing failed ({error.strerror or error}). Check the disk, and where the output goes.")
        sys.exit(WRONG_INPUT)
