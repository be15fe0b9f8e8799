"""The .jdx file: a zip of model.json and weights.safetensors. Loading it runs no code."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from jointdx.arrays import Array
from jointdx.errors import InputError, MissingExtraError
from jointdx.features.versions import FEATURE_VERSIONS
from jointdx.files import replacing
from jointdx.methods.interface import Fitted
from jointdx.methods.registry import METHODS, get_method
from jointdx.model.card import Card
from jointdx.model.format1.migration import migrated
from jointdx.model.schema import FORMAT_VERSION, decode, encode

MAX_UNPACKED_BYTES = 1 << 30
_JSON, _WEIGHTS = "model.json", "weights.safetensors"
_ARRAY = "$array"
# zipfile raises RuntimeError or NotImplementedError when a damaged header claims encryption or another compression.
_DAMAGE = (zipfile.BadZipFile, zlib.error, SafetensorError, LookupError, TypeError, ValueError, RuntimeError, EOFError)


def pack(card: Card, fitted: Fitted) -> bytes:
    arrays: dict[str, Array] = {}
    content = _without_arrays(encode(card, fitted), "", arrays)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_JSON, json.dumps(content, indent=1, allow_nan=False))
        arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        archive.writestr(_WEIGHTS, safetensors.numpy.save(arrays), compresslevel=1)
    return packed.getvalue()


def _without_arrays(content: Any, path: str, arrays: dict[str, Array]) -> Any:
    """Each array moves to ``arrays``, and leaves its name there in its place."""
    if isinstance(content, np.ndarray):
        arrays[path] = content
        return {_ARRAY: path}
    if isinstance(content, dict):
        return {key: _without_arrays(part, f"{path}/{key}".lstrip("/"), arrays) for key, part in content.items()}
    return content


def _with_arrays(content: Any, arrays: dict[str, Array]) -> Any:
    if not isinstance(content, dict):
        return content
    if list(content) == [_ARRAY]:
        return arrays[content[_ARRAY]]
    return {key: _with_arrays(part, arrays) for key, part in content.items()}


def write_model(path: Path, card: Card, fitted: Fitted) -> None:
    check_destination(path)
    with replacing(path) as file:
        file.write(pack(card, fitted))


def check_destination(path: Path) -> None:
    """Only a model is ever replaced: a slip of the hand must not cost a recording or a manifest."""
    if path.is_dir() or (path.exists() and path.suffix.lower() != ".jdx" and not _holds_model(path)):
        raise InputError(f"{path} exists and is not a model, so it is left as it is. Give a name that ends in .jdx.")


def _holds_model(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, _WEIGHTS).exists()


def read_model(path: Path) -> tuple[Card, Fitted]:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Name a model that jointdx train wrote.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError("it unpacks to more than 1 GB")
            content = json.loads(archive.read(_JSON))
            if content["format_version"] <= FORMAT_VERSION:
                arrays = safetensors.numpy.load(archive.read(_WEIGHTS))
                content = _with_arrays(content, arrays)
                content = migrated(content, arrays) if content["format_version"] == 1 else content
                if _is_known(content):
                    return decode(content)
    except MissingExtraError:
        raise
    except (*_DAMAGE, OSError) as error:
        raise InputError(
            f"{path} is damaged, or is not a jointdx model ({error}). Restore it from a copy, or train it again."
        ) from error
    raise InputError(f"{path} was written by a newer jointdx than this one. Upgrade jointdx to use it.")


def _is_known(content: dict[str, Any]) -> bool:
    """Whether this release computes the features and has the method that the model was trained with."""
    name, version = content["method"]["name"], content["method"]["version"]
    has_method = name is None or (name in METHODS and version <= get_method(name).VERSION)
    return has_method and content["features"].items() <= FEATURE_VERSIONS.items()
