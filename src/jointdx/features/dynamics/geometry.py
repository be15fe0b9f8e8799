"""Finding the directions of an arm's axes from its efforts alone.

Nearly every robot's axes are parallel or at right angles when its joints are at zero. That leaves a few choices for
each link. A beam search adds one link at a time, and keeps the chains under which the efforts are likeliest.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.features.axes import LEAST_TRAVEL_RAD
from jointdx.features.dynamics.rigid_body import Link, rigid_body_terms

_BEAM = 5
_FRAMES = 320
# The noise of a frame, as a share of the effort's variance, and how many frames are independent of each other.
_NOISE, _INDEPENDENT_FRAMES = 0.02, 150
# In units of deviance. Sliding joints, parallelograms and tilted bases are rare, so the efforts must speak for them.
_RARITY = 30.0
_INERTIA_SIZE, _LINK_M = 0.4, 0.3


class GeometryFrames(NamedTuple):
    """Frames of healthy running, in radians and seconds."""

    angle: FloatArray
    """(joints, frames), as are the next two."""
    speed: FloatArray
    acceleration: FloatArray
    effort: FloatArray
    """(efforts, frames)"""
    used: BoolArray
    """(efforts, frames): those to fit."""
    friction: FloatArray
    """(efforts, frames, terms): what else the efforts follow."""


def find_links(sample: GeometryFrames, joints: IntArray) -> list[Link]:
    """``joints`` has each effort's joint."""
    frames = np.random.default_rng(0).permutation(sample.angle.shape[1])[:_FRAMES]
    sample = GeometryFrames._make(part[:, frames] for part in sample)
    beam: list[list[Link]] = [[]]
    for _ in sample.angle:
        chains = [[*chain, link] for chain in beam for link in _next_links(chain)]
        beam = sorted(chains, key=lambda chain: sum(_deviance(chain, sample, joints)))[:_BEAM]
    best = beam[0]
    # A slide has fewer terms than a turning joint, so it would win wherever a link is light. It must fit better.
    for n, angle in enumerate(sample.angle):
        if np.ptp(angle) > LEAST_TRAVEL_RAD:
            slide = float(angle.mean()), _LINK_M / float(angle.std())
            chains = [best, *([*best[:n], Link(axis, slide=slide), *best[n + 1 :]] for axis in (2, 0, 1))]
            best = min(chains, key=lambda chain: _deviance(chain, sample, joints)[0])
    return best


def _next_links(chain: Sequence[Link]) -> Iterator[Link]:
    """The commonest first, which wins where the efforts can't tell. Mirror images and turns about z are left out."""
    is_upright = all(link.axis == 2 for link in chain)
    for axis in (2, 1) if not chain else (1, 2) if is_upright else (1, 0, 2):
        for sign in (1,) if not chain or (is_upright and axis != 2) else (1, -1):
            yield Link(axis, sign)
    if len(chain) > 1 and not chain[-1].parallelogram:
        yield from (Link(chain[-1].axis, sign, parallelogram=True) for sign in (1, -1))


def _deviance(chain: Sequence[Link], sample: GeometryFrames, joints: IntArray) -> tuple[float, float]:
    """Minus twice the log-likelihood of the efforts that the chain reaches, as misfit and complexity."""
    count, complexity = len(chain), 0.0
    misfit = _RARITY * (sum(bool(link.slide) or link.parallelogram for link in chain) + (chain[0].axis != 2))
    terms = rigid_body_terms(chain, *(part[:count] for part in sample[:3]))
    terms[..., 2 * count :] *= _INERTIA_SIZE
    for row in np.flatnonzero(joints < count):
        used = sample.used[row]
        effort, own = sample.effort[row, used], terms[joints[row], used]
        if len(effort) > 1 and np.ptp(effort):
            columns = np.c_[own[:, own.any(0)], sample.friction[row, used]]
            noise = _NOISE * max(1, len(effort) / _INDEPENDENT_FRAMES)
            precision = columns.T @ columns / noise + np.eye(columns.shape[1])
            projected = columns.T @ effort / effort.std() / noise
            misfit -= projected @ np.linalg.solve(precision, projected)
            complexity += np.linalg.slogdet(precision)[1]
    return misfit, complexity
