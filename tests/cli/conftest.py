import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from unittest.mock import patch

import pytest

from jointdx.cli.app import main


@pytest.fixture(scope="session")
def run():
    """Run a command in a folder. A ``fresh`` one gets a process of its own, which costs a second or more."""

    def command(folder, arguments, *, fresh=False):
        argv = ["jointdx", *arguments.split()]
        if fresh:
            done = subprocess.run([sys.executable, "-m", *argv], cwd=folder, capture_output=True, text=True)
            assert "Traceback" not in done.stderr
            return done
        with (
            chdir(folder),
            patch("sys.argv", argv),
            redirect_stdout(StringIO()) as out,
            redirect_stderr(StringIO()) as err,
            pytest.raises(SystemExit) as ended,
        ):
            main()
        return subprocess.CompletedProcess(argv, ended.value.code, out.getvalue(), err.getvalue())

    return command
