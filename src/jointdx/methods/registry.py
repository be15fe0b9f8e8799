"""The methods by name. Each is imported only when it is used."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from jointdx.errors import InputError, missing_extra
from jointdx.methods.interface import Method, Settings

DEFAULT_METHOD = "auto"
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_ONE_RAW_SOURCE = {"domains": "signal", "attention": "off"}
METHODS: dict[str, tuple[str, Settings]] = {
    "auto": ("auto", {}),
    "md-ca-cnn": ("md_ca_cnn", {}),
    "md-ca-2d-cnn": ("md_ca_cnn", {"domains": "scalogram"}),
    "md-ca-1d-cnn": ("md_ca_cnn", {"domains": "signal"}),
    "md-cnn": ("md_ca_cnn", {"attention": "off"}),
    "v-cnn": ("md_ca_cnn", {**_ONE_RAW_SOURCE, "source": "vibration"}),
    "c-cnn": ("md_ca_cnn", {**_ONE_RAW_SOURCE, "source": "current"}),
    "t-cnn": ("md_ca_cnn", {**_ONE_RAW_SOURCE, "source": "torque"}),
    "lstm": ("recurrent", {"cell": "lstm"}),
    "gru": ("recurrent", {"cell": "gru"}),
    "ms-secnn": ("ms_secnn", {}),
    "mscnn": ("ms_secnn", {"excitation": "off"}),
    "wdcnn": ("wdcnn", {}),
    "fisher-sae": ("fisher_sae", {}),
    "random-forest": ("classical", {"classifier": "random-forest"}),
    "svm": ("classical", {"classifier": "svm"}),
    "knn": ("classical", {"classifier": "knn"}),
    "lda": ("classical", {"classifier": "lda", "statistics": "frequency"}),
    "naive-bayes": ("classical", {"classifier": "naive-bayes", "statistics": "frequency"}),
    "decision-tree": ("classical", {"classifier": "decision-tree", "statistics": "frequency"}),
}
"""name -> its module, and the settings that make it this variant"""


def is_users_own(name: str) -> bool:
    return ".py:" in name


def own_files(names: Iterable[str]) -> list[Path]:
    """Where the user's own methods among these are."""
    return [Path(name.rpartition(":")[0]) for name in names if is_users_own(name)]


def get_method(name: str) -> Method:
    if name not in METHODS and not is_users_own(name):
        raise InputError(f"There is no method called {name!r}. Choose from {', '.join(METHODS)}.")
    with needing_networks(f"The method {name}"):
        module = import_module(f"jointdx.methods.{METHODS[name][0] if name in METHODS else 'own'}")
    return cast(Method, module if name in METHODS else module.load_own_method(name))


@contextmanager
def needing_networks(subject: str) -> Iterator[None]:
    """PyTorch and ONNX are an extra, since the default method needs neither."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise missing_extra(subject, error, extra="networks") from error


def full_settings(name: str, given: Settings | None, *, seed: int, device: str = "cpu") -> dict[str, Any]:
    """The method's defaults, with what the user changed."""
    defaults = get_method(name).DEFAULTS
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed {seed} is out of range. Give a whole number from 0 to {2**32 - 1}.")
    settings = {key: default[0] if isinstance(default, tuple) else default for key, default in defaults.items()}
    settings |= METHODS[name][1] if name in METHODS else {}
    for key, value in (given or {}).items():
        if key not in defaults:
            raise InputError(f"{name} has no setting called {key!r}. Choose from {', '.join(defaults)}.")
        settings[key] = _parsed(key, str(value), defaults[key])
    return settings | {"seed": seed, "device": device}


def settings_of_each(names: list[str], given: Settings | None, *, seed: int, device: str) -> dict[str, Settings]:
    """Each of the ``given`` settings goes to the methods that have it."""
    given, has = given or {}, {name: get_method(name).DEFAULTS for name in names}
    # A setting that no method has goes to all of them, so that the first one refuses it.
    unknown = given.keys() - {key for defaults in has.values() for key in defaults}
    return {
        name: full_settings(
            name, {k: v for k, v in given.items() if k in has[name] or k in unknown}, seed=seed, device=device
        )
        for name in names
    }


def _parsed(key: str, text: str, default: object) -> object:
    if isinstance(default, tuple):
        valid, wanted = text in default, f"one of {', '.join(default)}"
    elif isinstance(default, int):
        valid, wanted = text.isdecimal() and int(text) >= min(default, 1), "a whole number above zero"
    elif isinstance(default, float):
        valid, wanted = bool(_NUMBER.fullmatch(text)) and math.isfinite(float(text)), "a number such as 0.5"
    else:
        valid, wanted = bool(text), "a name"
    if not valid:
        raise InputError(f"The setting {key} can't be {text!r}. Give {wanted}.")
    return type(default)(text) if isinstance(default, int | float) else text
