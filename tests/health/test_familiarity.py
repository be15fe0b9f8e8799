import numpy as np
import pytest

from jointdx.health.arm.familiarity import Repertoire, motion_overlaps
from tests.features.motions import motion_of, times

RATE = 40
TIME = times(8, rate=RATE)


def program(centre_rad, *, start_s=0.0, pace=1.0):
    """Two joints circle round a pose, once in four seconds."""
    phase = np.pi / 2 * pace * (TIME + start_s)
    return motion_of({"j1.position": centre_rad + np.sin(phase), "j2.position": np.cos(phase)}, rate=RATE)


def repertoire_of(motions):
    return Repertoire.of(motions, motion_overlaps(motions))


def test_the_same_program_needs_no_caution_wherever_its_window_starts():
    assert repertoire_of([program(0)] * 3).caution(program(0, start_s=1.3)) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("other", [{"centre_rad": 4}, {"centre_rad": 0, "pace": 3}], ids=["poses", "speeds"])
def test_wholly_other_work_after_one_program_needs_full_caution(other):
    assert repertoire_of([program(0)] * 3).caution(program(**other)) == pytest.approx(1, abs=0.01)


def test_whole_turns_make_no_new_work():
    assert repertoire_of([program(0)]).caution(program(4 * np.pi)) == pytest.approx(0, abs=0.01)


def test_caution_grows_as_the_work_moves_away():
    repertoire = repertoire_of([program(0)])
    assert (np.diff([repertoire.caution(program(centre_rad)) for centre_rad in (0, 0.1, 0.3, 0.6, 1.2)]) > 0).all()


def test_repeats_of_a_program_count_once():
    motions = [program(0), program(0, start_s=1), program(0, start_s=2), program(4), program(-4)]
    same = np.array([0, 0, 0, 1, 2])
    np.testing.assert_allclose(motion_overlaps(motions), same[:, None] == same, atol=0.01)
    assert repertoire_of(motions).programs == pytest.approx(3, abs=0.01)


def test_new_work_needs_little_caution_after_many_programs():
    assert repertoire_of([program(4 * n) for n in range(5)]).caution(program(-4)) < 0.05


def test_a_part_of_a_program_lies_within_the_whole_but_not_the_reverse():
    whole, part = (motion_of({"j1.position": 0.6 * own}, rate=RATE) for own in (TIME, TIME[: len(TIME) // 2]))
    np.testing.assert_allclose(motion_overlaps([whole, part]), [[1, 0.5], [1, 1]], atol=0.1)
