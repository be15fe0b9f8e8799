"""Learning the dynamics from healthy windows, by maximising the marginal likelihood.

Each sweep fits the weights, then each window's payload and warmth and each robot's offsets, and then the variances.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jointdx.arrays import BoolArray, FloatArray, IntArray
from jointdx.features.dynamics.design import Design
from jointdx.features.dynamics.model import Dynamics, Prediction
from jointdx.features.dynamics.noise import noise_factor
from jointdx.features.dynamics.payload import Payload
from jointdx.features.dynamics.rigid_body import term_links
from jointdx.features.dynamics.variances import Variances
from jointdx.features.motion import LEAST_FRAMES, Motion

ROBOT_SPREADS = np.array([0.12, 0.08, 0.03])
"""How the offsets differ between healthy robots of one kind, before any are seen."""
# A model errs alike each time that a motion is repeated, so a hundred cycles of one program don't pin its weights as a
# hundred programs would. This share of a window's noise is taken to be such error.
_REPEATED_ERROR = 0.3
_SWEEPS, _SETTLING_SWEEPS = 7, 2


class _Window(NamedTuple):
    """With all but the weights marginalised."""

    prediction: Prediction
    inverse: FloatArray
    """(efforts, frames, frames), of the covariance."""
    whitened: FloatArray
    """The terms, times the inverse of the covariance that allows for repeats."""
    target: FloatArray
    """What the terms are to explain."""
    shared_mean: FloatArray
    shared_precision: FloatArray
    """For each effort, what the other joints say of the payload and the cold."""


class DynamicsFit:
    """``repeats`` counts the windows that hold each one's motion, itself among them, and ``robots`` numbers each one's
    robot, of ``count``. Together the windows are of this many ``groups`` and ``days``.
    """

    def __init__(
        self,
        design: Design,
        weights: FloatArray,
        motions: Sequence[Motion],
        *,
        repeats: FloatArray,
        robots: IntArray,
        count: int,
        groups: int,
        days: int,
    ) -> None:
        efforts, windows = len(design.channels), len(motions)
        works = np.sum([motion.is_moving.sum(-1) for motion in motions], axis=0)[design.joints] >= LEAST_FRAMES
        self._motions, self._robots, self._repeats = motions, robots, 1 + _REPEATED_ERROR * (repeats - 1)
        self._terms = [design.terms(motion) for motion in motions]
        self._variances = Variances(design, works, groups_per_window=groups / windows, days_per_window=days / windows)
        self._shared, self._roughness = np.zeros((windows, 2)), np.ones((windows, efforts, 1, 1))
        # What each effort says of each window's payload and cold: a precision, and that times the mean.
        self._precisions, self._informations = np.zeros((windows, efforts, 2, 2)), np.zeros((windows, efforts, 2))
        self.robot_offsets = np.zeros((count, efforts, 3))

        root: FloatArray = np.zeros((efforts, 1, 1))
        for sweep in range(_SWEEPS):
            if sweep < _SETTLING_SWEEPS:
                payload_prior = weights[:, design.columns("gravity", "inertia")] * _payload_shares(len(design.links))
            own = self._variances
            self.dynamics = Dynamics(design, weights, root, payload_prior, own.noise, own.offsets, own.shared)
            self._windows = [self._window(number) for number in range(windows)]
            weights, root = _posterior(self._windows, own.weights)
            if sweep < _SWEEPS - 1:
                self._update(weights, root, is_settled=sweep >= _SETTLING_SWEEPS)
        self.dynamics = replace(self.dynamics, weights=weights, covariance_root=root.astype(np.float32))

    def without(self, left_out: BoolArray) -> Dynamics:
        """As if these windows had not been there, with the same variances."""
        kept = [window for window, is_out in zip(self._windows, left_out, strict=True) if not is_out]
        weights, root = _posterior(kept, self._variances.weights)
        return replace(self.dynamics, weights=weights, covariance_root=root.astype(np.float32))

    def _window(self, n: int) -> _Window:
        dynamics, offset = self.dynamics, self.robot_offsets[self._robots[n]]
        precision = self._precisions[n].sum(0) - self._precisions[n] + np.diag(1 / dynamics.shared_variances)
        mean = np.linalg.solve(precision, (self._informations[n].sum(0) - self._informations[n])[..., None])[..., 0]
        # No tool counts as new here, or a joint that fits badly at first would be excused from ever fitting.
        prediction = dynamics.predict(self._motions[n], self._terms[n], payload=Payload(self._shared[n, 0], 0.0, 0.0))
        shapes, shared = prediction.offsets, prediction.shared
        noise = self._roughness[n] * prediction.noise.covariance(dynamics.noise_variances)
        covariance = noise + (shapes * dynamics.offset_variances[:, None]) @ shapes.swapaxes(-1, -2)
        covariance += shared @ np.linalg.solve(precision, shared.swapaxes(-1, -2))
        target = prediction.residual + np.vecdot(prediction.terms, dynamics.weights[:, None])
        target -= np.vecdot(shared, mean[:, None]) + np.vecdot(shapes, offset[:, None])
        whitened = np.linalg.inv(covariance + (self._repeats[n] - 1) * noise) @ prediction.terms
        return _Window(prediction, np.linalg.inv(covariance), whitened, target, mean, precision)

    def _update(self, weights: FloatArray, root: FloatArray, *, is_settled: bool) -> None:
        """All but the weights, given those and the root of their covariance."""
        seen, expected = np.zeros((2, len(weights), self._variances.noise.shape[1] + 3))
        pull, stiffness = np.zeros(self.robot_offsets.shape), np.zeros((*self.robot_offsets.shape, 3))
        for n, window in enumerate(self._windows):
            residual = window.target - np.vecdot(window.prediction.terms, weights[:, None])
            solved, shapes = np.vecdot(window.inverse, residual[:, None]), window.prediction.offsets
            self._precisions[n], self._informations[n] = _message(window, solved)
            pull[self._robots[n]] += (solved[:, None] @ shapes)[:, 0]
            stiffness[self._robots[n]] += shapes.swapaxes(-1, -2) @ window.inverse @ shapes
            explained = window.whitened @ root
            left = window.inverse - self._repeats[n] * explained @ explained.swapaxes(-1, -2)
            both = np.stack([solved[..., None] * solved[:, None], left]).reshape(2, len(weights), -1)
            for kind, kernel in enumerate(_kernels(window.prediction, self._roughness[n])):
                sums = np.vecdot(both, kernel.reshape(len(weights), -1))
                seen[:, kind] += sums[0]
                expected[:, kind] += sums[1]
            misfit = np.vecdot(solved, residual) * self._roughness[n, :, 0, 0]
            self._roughness[n, :, 0, 0] = noise_factor(misfit, frames=solved.shape[-1])
        self._roughness /= np.exp(np.log(self._roughness).mean(0))

        # The weights stand for the average robot, under the usual payload and warmth.
        pull -= self.robot_offsets / ROBOT_SPREADS**2
        self.robot_offsets += np.linalg.solve(stiffness + np.diag(ROBOT_SPREADS**-2), pull[..., None])[..., 0]
        self.robot_offsets -= self.robot_offsets.mean(0)
        covariances = np.linalg.inv(self._precisions.sum(1) + np.diag(1 / self._variances.shared))
        shared = np.vecdot(covariances, self._informations.sum(1)[:, None])
        self._informations -= np.vecdot(self._precisions, shared.mean(0))
        self._shared = shared - shared.mean(0)

        self._variances.update_shared(self._shared, np.diagonal(covariances, axis1=1, axis2=2))
        self._variances.update_weights(weights, (root**2).sum(-1))
        self._variances.update_noise(seen, expected, is_settled=is_settled)


def _payload_shares(links: int) -> FloatArray:
    """Per rigid term, by what share a unit of payload raises it. The outer links weigh little, so theirs rise most."""
    return np.minimum(0.1 * 2 ** (6 * term_links(links) / max(links, 3)), 1)


def _message(window: _Window, solved: FloatArray) -> tuple[FloatArray, FloatArray]:
    """What each effort says of the payload and the cold, as a precision and a precision times the mean."""
    shared = window.prediction.shared
    # The window's covariance holds the other joints' doubt about them, which is taken out again here.
    marginal = shared.swapaxes(-1, -2) @ window.inverse @ shared
    undo = np.linalg.inv(np.eye(2) - marginal @ np.linalg.inv(window.shared_precision))
    own = undo @ marginal
    return own, np.vecdot(undo, solved[:, None] @ shared) + np.vecdot(own, window.shared_mean[:, None])


def _kernels(prediction: Prediction, roughness: FloatArray) -> Iterator[FloatArray]:
    yield from (roughness * kernel for kernel in prediction.noise.kernels())
    yield from (shape[..., None] * shape[:, None] for shape in np.moveaxis(prediction.offsets, -1, 0))


def _posterior(windows: Sequence[_Window], prior: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The weights' mean, and a root of their covariance."""
    from scipy.linalg import solve_triangular

    weights, roots = np.empty(prior.shape), np.zeros((*prior.shape, prior.shape[1]))
    for row, variance in enumerate(prior):
        terms = np.concatenate([window.prediction.terms[row] for window in windows])
        whitened = np.concatenate([window.whitened[row] for window in windows])
        target = np.concatenate([window.target[row] for window in windows])
        lower = np.linalg.cholesky(terms.T @ whitened + np.diag(1 / variance))
        roots[row] = root = solve_triangular(lower, np.eye(len(lower)), lower=True, check_finite=False).T
        weights[row] = root @ (root.T @ (whitened.T @ target))
    return weights, roots
