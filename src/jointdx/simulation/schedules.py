"""Which program and tool one of the plant's robots has on each day."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from jointdx.simulation.programs import PROGRAMS, Program
from jointdx.simulation.tools import TOOLS

# The plant starts with these, and may use any of the others from this day on.
_FIRST_PROGRAMS = ("fast", "short", "parked-wrist")
_FIRST_TOOLS = ("gripper", "vacuum-plate")
_NEW_PRODUCTS_DAY = 90

_JOB_DAYS = (2, 6)
# The chances at each change of program.
_TOOL_CHANGE = 0.5
_RETEACHING = 0.15


class Deployment(NamedTuple):
    program_name: str
    program: Program
    """As this robot was last taught it."""
    tool_name: str


def daily_jobs(rng: np.random.Generator) -> Iterator[Deployment]:
    """The job of each day from the first on, without end."""
    taught = dict(PROGRAMS)
    program = tool = ""
    changeover = 0
    for day in count():
        if day == changeover:
            programs, tools = (_FIRST_PROGRAMS, _FIRST_TOOLS) if day < _NEW_PRODUCTS_DAY else (PROGRAMS, TOOLS)
            program = _another(programs, program, rng)
            if not tool or rng.uniform() < _TOOL_CHANGE:
                tool = _another(tools, tool, rng)
            if rng.uniform() < _RETEACHING:
                # Each touch-up starts from the original, so the waypoints don't wander off over the year.
                taught[program] = PROGRAMS[program].retaught(rng)
            changeover += int(rng.integers(*_JOB_DAYS, endpoint=True))
        yield Deployment(program, taught[program], tool)


def _another(names: Iterable[str], present: str, rng: np.random.Generator) -> str:
    return str(rng.choice([name for name in names if name != present]))
