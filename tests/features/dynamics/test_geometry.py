import numpy as np
import pytest

from jointdx.features.dynamics.geometry import GeometryFrames, find_links
from jointdx.features.dynamics.rigid_body import rigid_body_terms
from tests.features.dynamics.arms import ARMS, path, torques, unexplained


@pytest.mark.parametrize("name", ARMS)
def test_the_chain_found_in_noisy_currents_explains_the_torques_on_a_new_path(name):
    seen, new, rng = path(0), path(1), np.random.default_rng(0)
    torque, new_torque = torques(ARMS[name], *seen), torques(ARMS[name], *new)
    friction = np.stack([np.sign(seen[1]), seen[1], np.ones(torque.shape)], axis=-1)
    disturbance = friction @ [0.3, 0.1, 0] + rng.normal(0, 0.05, torque.shape)
    current = np.array([[0.1], [0.03], [2]]) * (torque + torque.std(-1, keepdims=True) * disturbance)

    links = find_links(GeometryFrames(*seen, current, np.ones(torque.shape, bool), friction), np.arange(3))

    tables = zip(rigid_body_terms(links, *seen), torque, rigid_body_terms(links, *new), new_torque, strict=True)
    assert max(unexplained(*of_joint) for of_joint in tables) < 1e-6, links
