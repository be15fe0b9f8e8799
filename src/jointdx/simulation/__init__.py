"""A simulated robot whose faults come from physics. docs/simulator.md says what is modelled and what is not."""

from jointdx.simulation.datasets import simulate
from jointdx.simulation.faults import fault_names
from jointdx.simulation.paths import Task
from jointdx.simulation.presets import PRESETS
from jointdx.simulation.programs import PROGRAMS, Move, Program
from jointdx.simulation.recordings import simulate_recording
from jointdx.simulation.rigs import RIGS, Rig
from jointdx.simulation.tools import TOOLS, Tool

__all__ = [
    "PRESETS",
    "PROGRAMS",
    "RIGS",
    "TOOLS",
    "Move",
    "Program",
    "Rig",
    "Task",
    "Tool",
    "fault_names",
    "simulate",
    "simulate_recording",
]
