"""What each paper's file provides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from jointdx.methods.interface import Settings
from jointdx.report.page import Section
from jointdx.reproduction.jobs import Job, Outcomes
from jointdx.reproduction.samples import Samples


@dataclass(frozen=True)
class Scale:
    trials: int
    per_label: int | None
    """Recordings. None is all of them."""
    settings: Settings
    folds: int = 1
    """Of each trial's, how many are run."""


@dataclass(frozen=True)
class Paper:
    title: str
    preset: str
    window: int
    step: int
    methods: list[str]
    quick: Scale
    full: Scale
    plan: Callable[[Samples, Mapping[str, Settings], Scale], list[Job]]
    report: Callable[[Samples, list[str], Outcomes], list[Section]]


def split_seed(methods: Mapping[str, Settings], trial: int) -> int:
    """All the methods have the run's seed, and share a trial's split."""
    return for_trial(next(iter(methods.values())), trial)["seed"]


def for_trial(settings: Settings, trial: int) -> Settings:
    return {**settings, "seed": (settings["seed"] + trial) % 2**32}
