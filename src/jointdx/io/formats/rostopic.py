"""Joint states as ``rostopic echo -p`` prints them: each row names its own joints, in its own order."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from jointdx.io.text.cells import is_text
from jointdx.io.text.header import TableLayout

_CLOCKS = {"%time": "time [ns]", "field.header.stamp": "header.stamp [ns]"}


def with_joint_names(layout: TableLayout, rows: Sequence[list[str]]) -> TableLayout:
    names = [name.casefold() for name in layout.names]
    if "field.name0" not in names:
        return replace(layout, aliases=_CLOCKS) if "%time" in names else layout
    first = names.index("field.name0")
    count = sum(name.startswith("field.name") for name in names)
    whole = next(row for row in rows[layout.first_row :] if len(row) >= len(names))
    joints = whole[first : first + count]
    aliases = {column: _CLOCKS[name] for column, name in zip(layout.names, names, strict=True) if name in _CLOCKS}
    for n in range(first + count, len(names)):
        signal = names[n].removeprefix("field.").rstrip("0123456789")
        aliases[layout.names[n]] = f"{joints[(n - first) % count]}/{signal}"

    def rearranged(row: list[str]) -> list[str]:
        own = list(takewhile(is_text, row[first:]))
        if own == joints or not own:
            return row
        if not set(own) & set(joints):  # another publisher's message, such as a gripper's
            return []
        fields = [dict(zip(own, row[n:], strict=False)) for n in range(first, len(row), len(own))]
        return row[:first] + [cells.get(joint, "") for cells in fields for joint in joints]

    return replace(layout, aliases=aliases, rearranged=rearranged)
