"""One simulated recording, with any faults."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.errors import InputError
from jointdx.reducers import checked_count
from jointdx.simulation.faults import faults_by_joint, joint_row
from jointdx.simulation.friction import DAY_SCATTER
from jointdx.simulation.physics import JointState, true_signals
from jointdx.simulation.rigs import Rig, rig_named
from jointdx.simulation.sensors import measure
from jointdx.simulation.temperatures import AMBIENT_C, WORKING_C, draw_detailed_temperatures, draw_uniform_temperatures
from jointdx.simulation.tolerances import draw_tolerances
from jointdx.simulation.tools import TOOLS, Tool

_PAYLOAD_KG = 5.0


def simulate_recording(
    faults: Mapping[str, float] | None = None,
    *,
    rig: Rig | str = "fusion",
    payload_kg: float | None = None,
    tool: Tool | str | None = None,
    temperature_c: float | None = None,
    cold: bool = False,
    robot: int = 0,
    replaced: Collection[str] = (),
    seed: int = 0,
) -> dict[str, FloatArray]:
    """Channel -> its float32 samples at the rig's sample rate, in A, N m, m/s², rad, rad/s and °C.

    ``faults`` maps labels to severities from 0 to 1: ``{"j2:sun_pitting": 0.6, "j5:friction": 0.2}``. ``rig`` may be
    a preset's name. ``robot`` is a serial number, which fixes the tolerances, and the joints in ``replaced`` have
    those of a spare. ``seed`` fixes the path, the noise and the friction's scatter, whatever the faults.

    The arm carries ``payload_kg`` at its tip, 5 by default, or else a ``tool``, which may be a name in ``TOOLS``.
    ``temperature_c`` is the joints' working temperature, 40 by default. With ``cold``, the robot has just been
    started, and it is the ambient temperature, 18 by default.
    """
    rig = rig_named(rig) if isinstance(rig, str) else rig
    arm = rig.arm
    tool = _carried(payload_kg, tool)
    if cold and not rig.detailed_joints:
        raise InputError("This rig's joints can't start cold. Use the plant rig, or a rig with detailed_joints=True.")
    if temperature_c is None:
        temperature_c = AMBIENT_C if cold else WORKING_C
    if not -20 <= temperature_c <= 120:
        raise InputError(f"The temperature is {temperature_c} °C. Give the joints' own, from -20 to 120.")
    rng = np.random.default_rng(checked_count(seed, name="The seed", least=0))
    tolerances = draw_tolerances(
        len(arm.joints),
        robot=checked_count(robot, name="The robot's serial number", least=0),
        replaced={joint_row(joint, arm) for joint in replaced},
    )
    if rig.detailed_joints:
        temperatures = draw_detailed_temperatures(tolerances, temperature_c, rng, cold=cold)
        tolerances = [replace(joint, friction=joint.friction * rng.normal(1, DAY_SCATTER)) for joint in tolerances]
    else:
        temperatures = draw_uniform_temperatures(len(arm.joints), temperature_c, rng)
    states = list(map(JointState, faults_by_joint(faults or {}, arm), tolerances, temperatures))
    logged = {
        signal: measure(signal, true, arm=arm, tolerances=tolerances, noise_level=rig.noise_level, rng=rng)
        for signal, true in true_signals(rig, states, tool=tool, rng=rng).items()
    }
    return {f"{joint}.{signal}": logged[signal][row] for row, joint in enumerate(arm.names) for signal in rig.signals}


def _carried(payload_kg: float | None, tool: Tool | str | None) -> Tool:
    if tool is None:
        return Tool(_PAYLOAD_KG if payload_kg is None else payload_kg)
    if payload_kg is not None:
        raise InputError("Both a tool and payload_kg were given. A tool has its own mass, so give one of the two.")
    if isinstance(tool, Tool):
        return tool
    if tool not in TOOLS:
        raise InputError(f"There is no tool {tool!r}. Use one of {', '.join(TOOLS)}.")
    return TOOLS[tool]
