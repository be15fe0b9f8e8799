import numpy as np
import pytest

from jointdx.signal.orders import order_power

TIME = np.linspace(0, 1, 2000)
EDGES = np.array([10, 35, 45, 100])


@pytest.mark.parametrize("turns", [TIME, -2 * TIME, 0.5 * TIME + TIME**2], ids=["steady", "backwards", "speeding up"])
def test_a_ripple_of_forty_per_turn_gives_its_variance_at_order_forty(turns):
    ripple = 7 + 3 * np.sin(2 * np.pi * 40 * turns)
    power = order_power(ripple[None, None], turns=turns[None], edges=EDGES)
    assert power[0, 0] == pytest.approx([0, 4.5, 0], abs=0.1)


def test_a_joint_at_rest_has_no_orders():
    noise = np.random.default_rng(0).normal(size=(1, 2, 2000))
    assert not order_power(noise, turns=np.ones((1, 2000)), edges=EDGES).any()
