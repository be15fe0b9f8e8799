"""The experts: which classifier reads which features, and what it tells apart."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jointdx.arrays import Array, FloatArray, IntArray
from jointdx.channels import evidence_by_joint, signal_of
from jointdx.methods.auto.discriminant import discriminant_scores, fit_centroids, fit_discriminant
from jointdx.methods.auto.features import VIEWS, Layout
from jointdx.methods.auto.joints import JointStates
from jointdx.methods.auto.kernel import fit_broad_kernel, fit_narrow_kernel, kernel_scores

JOINT_EXPERTS = ("each-joint", "shared")
FAMILIAR = "familiar"
EXPERTS = (*VIEWS, "all-views", FAMILIAR, *JOINT_EXPERTS)


class Subproblem(NamedTuple):
    """One classifier's share of an expert. It judges one or more subjects alike: the whole robot, or joints."""

    expert: str
    columns: IntArray
    """(subjects, features)"""
    classes: IntArray
    """(labels, subjects): what each label says of each subject. A label scores the sum of those classes."""


def plan_tasks(layout: Layout, channels: Sequence[str], *, labels: int, joints: JointStates | None) -> list[Subproblem]:
    def whole(expert: str, views: Sequence[str]) -> Subproblem:
        return Subproblem(expert, _columns(layout, views)[None], np.arange(labels)[:, None])

    views = [view for view in VIEWS if any(view == present for present, _ in layout)]
    tasks = [*(whole(view, [view]) for view in views), whole("all-views", views)]
    if "cycle" in views:
        tasks.append(whole(FAMILIAR, views))
    if joints is None:
        return tasks
    for joint, states in zip(joints.joints, joints.states.T, strict=True):
        classes = np.unique(states, return_inverse=True)[1]
        tasks.append(Subproblem("each-joint", _columns(layout, views, joint)[None], classes[:, None]))
    rows = evidence_by_joint(channels)
    alike = len({tuple(signal_of(channels[row]) for row in rows[joint]) for joint in joints.joints}) == 1
    common = [view for view in views if len({len(layout.get((view, joint), ())) for joint in joints.joints}) == 1]
    common = [view for view in common if (view, joints.joints[0]) in layout]
    if alike and common:
        tasks.append(
            Subproblem("shared", np.stack([_columns(layout, common, j) for j in joints.joints]), joints.states)
        )
    return tasks


def fit_task(task: Subproblem, features: FloatArray, labels: IntArray, groups: IntArray) -> dict[str, Array]:
    subjects, classes = features[:, task.columns], task.classes[labels]
    arrays = {"columns": task.columns, "classes": task.classes}
    if task.expert == "shared":
        # Joints differ in size and duty, so each is measured from its own sound state.
        arrays["sound"] = np.stack([np.median(subjects[own == 0, n], axis=0) for n, own in enumerate(classes.T)])
        subjects = subjects - arrays["sound"]
    rows, targets = subjects.swapaxes(0, 1).reshape(-1, subjects.shape[-1]), classes.T.ravel()
    if task.expert == FAMILIAR:
        return arrays | fit_narrow_kernel(rows, targets, groups)
    if task.expert == "impacts":
        return arrays | fit_centroids(rows, targets)
    return arrays | (fit_discriminant if task.expert in VIEWS else fit_broad_kernel)(rows, targets)


def task_scores(arrays: Mapping[str, Array], features: FloatArray) -> FloatArray:
    """(windows, features) -> (windows, labels). An expert on joints also scores the extra labels."""
    subjects, classes = features[:, arrays["columns"]] - arrays.get("sound", 0), arrays["classes"]
    classify = kernel_scores if "examples" in arrays else discriminant_scores
    scores = classify(arrays, subjects.reshape(-1, subjects.shape[-1])).reshape(*subjects.shape[:2], -1)
    return scores[:, np.arange(classes.shape[1]), classes].sum(-1)


def _columns(layout: Layout, views: Sequence[str], joint: str | None = None) -> IntArray:
    return np.concatenate([at for (view, owner), at in layout.items() if view in views and joint in (None, owner)])
