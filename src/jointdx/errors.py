"""The one error that users are meant to see."""

import sys


class InputError(ValueError):
    """Wrong usage or input. The message names the file, the cause and the fix."""


class MissingExtraError(InputError):
    """The input may be sound, and a library that it needs isn't installed."""


def missing_extra(subject: object, error: ModuleNotFoundError, *, extra: str) -> MissingExtraError:
    """The command names the extra's libraries. Given ``jointdx[extra]``, pip may fetch a stranger's jointdx."""
    from importlib import metadata

    listed = (requirement.partition(";") for requirement in metadata.requires("jointdx") or ())
    libraries = [f'"{name.strip()}"' for name, _, marker in listed if marker.partition("==")[2].strip(" '\"") == extra]
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    # An editable install knows only the extras that it had when it was made.
    fix = f"Run {python} -m pip install {' '.join(libraries)}" if libraries else "Install your checkout again with it."
    needed = f"{error.name} (the {extra} extra)" if extra else error.name
    return MissingExtraError(f"{subject} needs {needed}, which isn't installed. {fix}")
