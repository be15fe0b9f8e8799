"""A look over a version 5 MAT file's tags before SciPy gets it, since a damaged tag crashes SciPy's whole process."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from jointdx.io.limits import require_loadable

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_PLAIN_KINDS = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_COMPLEX = 0x800
# An array's class -> how many elements follow its flags, shape and name. The other classes hold further arrays.
_DATA_ELEMENTS = {4: 1, 5: 3, **dict.fromkeys(range(6, 16), 1)}


def require_sound_elements(path: Path) -> None:
    """Also refuses a file that would unpack to more than can be loaded."""
    require_loadable(path.stat().st_size)
    content = memoryview(path.read_bytes())
    order = {b"IM": "<", b"MI": ">"}.get(bytes(content[_HEADER_BYTES - 2 : _HEADER_BYTES]))
    if order is None:  # version 4, which has no tags
        return
    total = 0
    for kind, body in _elements(content[_HEADER_BYTES:], order):
        if kind == _COMPRESSED:
            _, size = struct.unpack(f"{order}II", zlib.decompressobj().decompress(body, 8))
            require_loadable(total := total + size)
            kind, body = next(_elements(memoryview(zlib.decompressobj().decompress(body, size + 16)), order))
        _require_sound(kind, body, order)


def _elements(content: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    start = 0
    while start + 8 <= len(content):
        kind, size = struct.unpack_from(f"{order}II", content, start)
        if kind >> 16:  # Up to four bytes are packed into the tag itself.
            kind, size, start = kind & 0xFFFF, 4, start - 4
        if start + 8 + size > len(content):
            raise ValueError("it is damaged, or was cut short")
        yield kind, content[start + 8 : start + 8 + size]
        start += 8 + size
        start += 0 if kind == _COMPRESSED else -start % 8


def _require_sound(kind: int, body: memoryview, order: str) -> None:
    if kind == _MATRIX and (parts := list(_elements(body, order))):
        [flags] = struct.unpack_from(f"{order}I", parts[0][1])
        count = _DATA_ELEMENTS.get(flags & 0xFF)
        plain = [kind in _PLAIN_KINDS for kind, _ in parts]
        if count and plain != [True] * (3 + count + bool(flags & _COMPLEX)):
            raise ValueError("it is damaged")
        for part in parts:
            _require_sound(*part, order)
    elif kind not in {_MATRIX, *_PLAIN_KINDS}:
        raise ValueError("it is damaged")
