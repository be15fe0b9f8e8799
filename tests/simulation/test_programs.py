import math
from dataclasses import replace

import numpy as np
import pytest

from jointdx.errors import InputError
from jointdx.simulation import PROGRAMS, RIGS, Move, Program, Tool, simulate_recording
from jointdx.simulation.arms import SWING_ARM

RATE = 100


def commanded_deg(program, signal="position_setpoint", *, seed=0, arm=RIGS["plant"].arm):
    """13 seconds, which is more than any program's cycle: (joints, time)."""
    rig = replace(RIGS["plant"], arm=arm, task=program, signals=(signal,), sample_rate=RATE, samples=13 * RATE)
    return np.degrees(list(simulate_recording(rig=rig, seed=seed).values()))


def test_a_program_repeats_with_its_speeds_and_waits_from_anywhere_in_its_cycle():
    # 1 s out and 2 s back, 0.25 s more for the ramps of each, and a wait of 1.5 s.
    program = Program(moves=(Move((50,), 60, wait_s=1.5), Move((-10,), 30)), ramp_s=0.25)
    assert program.cycle_s == 5
    [angle], [speed] = (commanded_deg(program, f"{name}_setpoint", arm=SWING_ARM) for name in ("position", "speed"))
    assert angle[5 * RATE :] == pytest.approx(angle[: -5 * RATE], abs=1e-3)
    assert (angle.min(), angle.max(), speed.min(), speed.max()) == pytest.approx((-10, 50, -30, 60), abs=0.01)
    assert np.sum(angle[: 5 * RATE] > 49.999) / RATE == pytest.approx(1.5, abs=0.06)

    starts = [commanded_deg(program, "speed_setpoint", seed=seed, arm=SWING_ARM)[0, 0] for seed in range(12)]
    assert set(np.sign(starts)) == {-1, 0, 1}


@pytest.mark.parametrize("name", PROGRAMS)
def test_every_joint_moves_but_a_parked_one_and_most_programs_take_j1_through_its_middle(name):
    angles = commanded_deg(PROGRAMS[name])
    assert (np.ptp(angles, axis=1) > 10).tolist() == [True, True, True, name != "parked-wrist", True, True]
    assert (angles[0].min() < -15 and angles[0].max() > 15) == (name != "overhead")


@pytest.mark.parametrize("name", PROGRAMS)
def test_reteaching_changes_a_program_a_little_and_leaves_parked_joints_parked(name):
    before = PROGRAMS[name]
    after = before.retaught(np.random.default_rng(0))
    assert 1 < np.abs(after.waypoints_deg - before.waypoints_deg).max() <= 3
    assert np.array_equal(np.diff(after.waypoints_deg) == 0, np.diff(before.waypoints_deg) == 0)
    for new, old in zip(after.moves, before.moves, strict=True):
        assert 0 < abs(new.speed_deg_s / old.speed_deg_s - 1) <= 0.08


def test_a_tools_weight_acts_at_its_centre_of_mass():
    program = Program(moves=(Move((-40,), 10), Move((40,), 10)), ramp_s=1)
    rig = replace(RIGS["plant"], arm=SWING_ARM, task=program, signals=("torque", "position"), noise_level=0)
    centred, offset = (simulate_recording(rig=rig, tool=Tool(8, (x, 0, 0))) for x in (0, 0.2))
    moment_nm = 9.81 * 8 * 0.2 * np.cos(centred["j1.position"])
    assert np.median((centred["j1.torque"] - offset["j1.torque"]) / moment_nm) == pytest.approx(1, rel=0.025)


@pytest.mark.parametrize(
    ("moves", "cause"),
    [
        ((Move((0,), 10),), "two moves or more"),
        ((Move((0,), 10), Move((5, 5), 10)), "one angle for every joint"),
        ((Move((0,), 10), Move((5,), 10), Move((5,), 10)), "Move 3 goes to"),
        ((Move((math.nan,), 10), Move((5,), 10)), "Move 1 goes to"),
        ((Move((0,), 10), Move((5,), 0)), "Move 2 .* speed above zero"),
        ((Move((0,), 10, wait_s=-1), Move((5,), 10)), "Move 1 .* wait of zero or more"),
        ((Move((0,), 10), Move((5,), 10)), "have 1 angles. Give 6"),
    ],
)
def test_an_impossible_program_is_explained(moves, cause):
    with pytest.raises(InputError, match=cause):
        replace(RIGS["plant"], task=Program(moves=moves, ramp_s=0.3))
