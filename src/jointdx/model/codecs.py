"""The few kinds of value that the model file's schema is made of."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Codec(NamedTuple):
    """Between an object and plain data: what JSON holds, and arrays."""

    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]


PLAIN = Codec(lambda value: value, lambda value: value)
TUPLE = Codec(list, tuple)


def optional(codec: Codec) -> Codec:
    return Codec(*(lambda value, way=way: None if value is None else way(value) for way in codec))


def listed(codec: Codec) -> Codec:
    return Codec(*(lambda values, way=way: [way(value) for value in values] for way in codec))


def named(codec: Codec) -> Codec:
    return Codec(*(lambda values, way=way: {k: way(v) for k, v in values.items()} for way in codec))


def record(kind: Callable[..., Any], *plain: str, **fields: Codec | str | tuple[str, Codec]) -> Codec:
    """Each stored key is named here, so renaming an attribute changes no file.

    ``plain`` keys hold the attribute of their name as it is. Other keys give a codec, another attribute, or both.
    """
    parts = {key: (key, PLAIN) for key in plain}
    for key, own in fields.items():
        parts[key] = (key, own) if isinstance(own, Codec) else (own, PLAIN) if isinstance(own, str) else own
    return Codec(
        lambda value: {key: codec.encode(getattr(value, name)) for key, (name, codec) in parts.items()},
        lambda content: kind(**{name: codec.decode(content[key]) for key, (name, codec) in parts.items()}),
    )
