"""How long an experiment will take, from a short pilot of each method."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from jointdx.health.alarms import DAY_S
from jointdx.methods.tiles import spread_evenly
from jointdx.parallel import worker_count
from jointdx.progress import track
from jointdx.reproduction.jobs import Job, processes_for, run_job
from jointdx.reproduction.samples import Samples

_PILOT_STEPS = 20
_SLOW_PILOT_S = 10
_PILOT_SAMPLES = 56
_CLASSICAL_PILOT_SAMPLES = 2000


def rough_duration(jobs: Sequence[Job], samples: Samples, *, cluster: str | None) -> str:
    """Such as ``3 hours``. Early stopping can only shorten it."""
    pilots = {job.method: job for job in jobs}
    per_job_s = {method: _pilot_s(job, samples) for method, job in track(pilots.items(), "Timing")}
    total_s = sum(per_job_s[job.method] * _fits(job) for job in jobs)
    # A pilot has every core to itself, so sharing them gains less than their number.
    wall_s = total_s / worker_count(jobs=processes_for(jobs), cluster=cluster) ** 0.5
    unit, unit_s = ("days", DAY_S) if wall_s > 2 * DAY_S else ("hours", 3600) if wall_s > 7200 else ("minutes", 60)
    return f"{max(wall_s / unit_s, 2):.0f} {unit}"


def _fits(job: Job) -> int:
    if job.settings.get("search") != "on":
        return 1
    from jointdx.methods.fisher_sae import BETAS, RHOS

    return len(BETAS) * len(RHOS)


def _pilot_s(job: Job, samples: Samples) -> float:
    def timed(count: int, **settings: Any) -> float:
        rows = job.train[spread_evenly(samples.labels[job.train], at_most=count)]
        pilot = replace(job, train=rows, test=rows[:8], groups=None, extras=None, settings={**job.settings, **settings})
        began = time.perf_counter()
        run_job(samples, pilot)
        return time.perf_counter() - began

    if "steps" not in job.settings:
        timed(_PILOT_SAMPLES)  # loads the libraries
        return timed(_CLASSICAL_PILOT_SAMPLES) * max(len(job.train) / _CLASSICAL_PILOT_SAMPLES, 1)
    # At the paper's scalogram size, one step takes long enough to time.
    more_steps = 1 if timed(_PILOT_SAMPLES, steps=1, search="off") > _SLOW_PILOT_S else _PILOT_STEPS
    short_s, long_s = (timed(_PILOT_SAMPLES, steps=steps, search="off") for steps in (1, 1 + more_steps))
    step_s = max(long_s - short_s, long_s / 10) / more_steps
    # Testing takes only the forward pass, about a third of a step.
    return short_s + step_s * (job.settings["steps"] + len(job.test) / job.settings["batch"] / 3)
