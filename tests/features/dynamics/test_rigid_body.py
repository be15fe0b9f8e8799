import numpy as np
import pytest

from jointdx.features.dynamics.rigid_body import _TAPER, Link, rigid_body_terms, term_links
from tests.features.dynamics.arms import ARMS, GRAVITY_M_S2, X, Y, Z, path, torques, unexplained


def two_link_torques(angle, speed, acceleration):
    """The textbook planar arm, with angles from the horizontal and links that have inertia of their own."""
    m1, m2, l1, c1, c2, i1, i2 = 5, 3, 0.6, 0.25, 0.3, 0.2, 0.1
    (q1, q2), (v1, v2), (a1, a2) = angle, speed, acceleration
    d11 = m1 * c1**2 + m2 * (l1**2 + c2**2 + 2 * l1 * c2 * np.cos(q2)) + i1 + i2
    d12, d22 = m2 * (c2**2 + l1 * c2 * np.cos(q2)) + i2, m2 * c2**2 + i2
    h, g2 = -m2 * l1 * c2 * np.sin(q2), m2 * c2 * GRAVITY_M_S2 * np.cos(q1 + q2)
    g1 = (m1 * c1 + m2 * l1) * GRAVITY_M_S2 * np.cos(q1) + g2
    return np.array([d11 * a1 + d12 * a2 + h * (2 * v1 * v2 + v2**2) + g1, d12 * a1 + d22 * a2 - h * v1**2 + g2])


def left_by_shared_weights(links, torques_of):
    """On a new path, with the taper undone, since the same masses load every joint."""
    count, tables = len(links), []
    taper = _TAPER ** np.maximum(term_links(count) - np.arange(count)[:, None, None], 0)
    for own in path(0, joints=count), path(1, joints=count):
        tables += [np.concatenate(rigid_body_terms(links, *own) / taper), torques_of(*own).ravel()]
    return unexplained(*tables)


def test_one_set_of_weights_gives_both_torques_of_the_textbook_two_link_arm():
    assert left_by_shared_weights([Link(Y), Link(Y)], two_link_torques) < 1e-10


@pytest.mark.parametrize("name", ARMS)
def test_one_set_of_weights_gives_every_torque_that_lagranges_equations_do(name):
    assert left_by_shared_weights(ARMS[name].links, lambda *own: torques(ARMS[name], *own)) < 1e-7


@pytest.mark.parametrize(
    ("name", "links"),
    [
        ("spatial", [Link(Z), Link(Y), Link(Y)]),
        ("spatial", [Link(Y), Link(Y), Link(Y, -1)]),
        ("rolling", [Link(Z), Link(Y), Link(Y)]),
        ("telescopic", [Link(Z), Link(Y), Link(X)]),
        ("palletiser", [Link(Z), Link(Y), Link(Y)]),
    ],
    ids=["wrong sign", "tilted base", "wrong axis", "no slide", "no parallelogram"],
)
def test_a_wrong_chain_does_not_fit_even_with_weights_for_each_joint(name, links):
    own = path(0)
    by_joint = zip(rigid_body_terms(links, *own), torques(ARMS[name], *own), strict=True)
    assert max(unexplained(terms, torque, terms, torque) for terms, torque in by_joint) > 0.1


def test_at_rest_only_gravity_acts_and_not_on_an_upright_axis():
    angle = path(0)[0]
    terms = rigid_body_terms(ARMS["spatial"].links, angle, 0 * angle, 0 * angle)
    assert terms.shape == (3, angle.shape[1], len(term_links(3)))
    assert terms[1:, :, :6].any((1, 2)).all()
    assert not terms[..., 6:].any()
    assert not terms[0].any()
