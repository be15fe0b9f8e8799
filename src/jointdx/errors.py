"""The one error that users are meant to see."""


class InputError(ValueError):
    """Wrong usage or input. The message names the file, the cause and the fix."""


def missing_extra(subject: object, error: ModuleNotFoundError, *, extra: str) -> InputError:
    return InputError(f"{subject} needs {error.name}, which isn't installed. Run pip install 'jointdx[{extra}]'.")
