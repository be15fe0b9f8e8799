"""The fitted dynamics: a Bayesian linear model of each effort, and the covariance of what it leaves.

All joints share two unknowns in each window: the payload, and how warm the arm is.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jointdx.arrays import FloatArray
from jointdx.features.dynamics.design import Design, load_terms
from jointdx.features.dynamics.noise import Loads, Noise
from jointdx.features.dynamics.payload import USUAL_PAYLOAD, Payload, added_load
from jointdx.features.dynamics.rigid_body import term_links
from jointdx.features.motion import Motion


class Prediction(NamedTuple):
    """Of one window. Arrays are (efforts, frames, ...)."""

    terms: FloatArray
    """With the payload at its first estimate."""
    effort: FloatArray
    """As measured."""
    load: FloatArray
    """Gravity and inertia, under the usual payload."""
    carried: FloatArray
    """The same, under this window's."""
    friction: FloatArray
    residual: FloatArray
    """Measured less expected, under the usual payload and warmth."""
    shared: FloatArray
    """(..., 2): what a unit of payload adds, and a unit of cold."""
    offsets: FloatArray
    """(..., 3): what is added by a unit more friction, by a steeper rise with speed, and by a unit more effort."""
    payload: float
    noise: Noise


@dataclass(frozen=True, eq=False)
class Dynamics:
    design: Design
    weights: FloatArray
    """(efforts, terms)"""
    covariance_root: FloatArray
    """(efforts, terms, terms). Times its own transpose, it is the covariance of the weights."""
    payload_prior: FloatArray
    """(efforts, rigid terms): what a payload is taken to add before training has seen one."""
    noise_variances: FloatArray
    """(efforts, kinds of noise)"""
    offset_variances: FloatArray
    """(efforts, 3): from one day to the next."""
    shared_variances: FloatArray
    """Of the payload and the cold."""

    def predict(self, motion: Motion, terms: FloatArray | None = None, *, payload: Payload | None = None) -> Prediction:
        """``terms`` are the design's, if they are at hand, and are filled in."""
        design, terms = self.design, self.design.terms(motion) if terms is None else terms
        effort, sign, speed = design.effort(motion), motion.sign[design.joints], motion.speed[design.joints]
        load = self._sum(terms, "gravity", "pose")
        # Magnets weaken as they warm.
        terms[..., design.columns("magnet")] = (load * design.warmth(motion))[..., None]
        rest = self._sum(terms, "rotor", "coupling")
        unloaded = self._sum(terms, "friction", "wrist")
        per_payload, payload_load = self._payload_terms(terms)
        free = per_payload[..., len(design.links) : -3]

        def friction_under(carried: FloatArray) -> FloatArray:
            terms[..., design.columns("load")] = load_terms(sign, speed, carried, self._sum(terms, "rotor"))
            return unloaded + self._sum(terms, "load")

        friction = friction_under(load)
        usual = Noise(design, motion, Loads(friction, load, load, payload_load, free), USUAL_PAYLOAD)
        added, first = added_load(
            effort - load - rest - friction,
            usual.covariance(self.noise_variances),
            design.joints,
            design.is_wrist,
            motion.is_moving[design.joints].sum(-1) > 0,
            payload=payload_load,
            tool=free,
            frictions=np.stack([friction, design.friction[:, None] * speed], axis=-1),
        )
        friction = friction_under(load + added)
        payload = payload or first
        terms[..., design.columns("payload by link", "payload friction")] = payload.amount * per_payload
        payload_effort = payload_load + _times(per_payload[..., -3:], self._of("payload friction"))
        viscous = np.abs(speed) / (np.abs(speed) + 1)
        # Friction that the measured load explains has already risen with a weaker motor's current.
        offsets = np.stack(
            [
                friction,
                friction * (2 * viscous - 0.8),
                load + payload.amount * payload_load + self._sum(terms, "rotor") + unloaded,
            ],
            axis=-1,
        )
        return Prediction(
            terms,
            effort,
            load,
            load + added,
            friction,
            effort - load - rest - friction,
            np.stack([payload_effort, friction * (0.5 + viscous)], axis=-1),
            offsets,
            payload.amount,
            Noise(design, motion, Loads(friction, load, load + added, payload_load, free), payload),
        )

    def covariance(self, prediction: Prediction) -> FloatArray:
        """Of the residual, given the shared unknowns and the offsets: (efforts, frames, frames)."""
        unsure = prediction.terms.astype(np.float32) @ self.covariance_root
        unsure = unsure.astype(np.float64)
        return prediction.noise.covariance(self.noise_variances) + unsure @ unsure.swapaxes(-1, -2)

    def _payload_terms(self, terms: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The terms that a unit of payload multiplies, and the load that it adds."""
        design = self.design
        rigid = terms[..., design.columns("gravity", "inertia")]
        by_link = (rigid * self.payload_prior[:, None]) @ self._link_of_term
        friction = terms[..., design.columns("friction")]
        own = np.concatenate([by_link, terms[..., design.columns("gravity", "constant")], friction], axis=-1)
        return own, by_link.sum(-1) + _times(own[..., :-3], self._of("payload by link", "payload"))

    def _sum(self, terms: FloatArray, first: str, last: str | None = None) -> FloatArray:
        return _times(terms[..., self.design.columns(first, last)], self._of(first, last))

    def _of(self, first: str, last: str | None = None) -> FloatArray:
        return self.weights[:, self.design.columns(first, last)]

    @cached_property
    def _link_of_term(self) -> FloatArray:
        return np.eye(len(self.design.links))[term_links(len(self.design.links))]


def _times(terms: FloatArray, weights: FloatArray) -> FloatArray:
    return (terms @ weights[..., None])[..., 0]
