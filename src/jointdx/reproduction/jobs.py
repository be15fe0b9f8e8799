"""Training and testing one method on one split. Results are kept, so that an interrupted run goes on."""

import hashlib
import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from jointdx.arrays import IntArray
from jointdx.errors import InputError
from jointdx.evaluation import metrics
from jointdx.files import replacing, scratch_folder
from jointdx.methods.interface import Fitted, Settings
from jointdx.methods.registry import get_method, own_files
from jointdx.parallel import parallel_map
from jointdx.progress import track
from jointdx.reproduction.samples import Samples

Result = dict[str, Any]
"""``confusion``, and whatever the job's ``extras`` add."""


@dataclass(frozen=True, eq=False)
class Job:
    method: str
    settings: Settings
    train: IntArray
    test: IntArray
    tags: dict[str, Any]
    """Its place in the paper's tables."""
    groups: IntArray | None = None
    """Of the training rows, if not the samples' own."""
    extras: "Callable[[Job, Fitted, Samples], Result] | None" = None


@dataclass(frozen=True)
class Outcomes:
    pairs: list[tuple[Job, Result]]

    def where(self, **tags: Any) -> list[Result]:
        wanted = tags.items()
        return [result for job, result in self.pairs if wanted <= (job.tags | {"method": job.method}).items()]

    def values_of(self, tag: str) -> list[Any]:
        return list(dict.fromkeys(job.tags[tag] for job, _ in self.pairs if tag in job.tags))

    def percent(self, key: str = "confusion", **tags: Any) -> list[float]:
        """Each matching job's balanced accuracy."""
        return [100 * metrics.balanced_accuracy(np.array(result[key])) for result in self.where(**tags)]

    def confusion(self, **tags: Any) -> IntArray:
        return np.sum([result["confusion"] for result in self.where(**tags)], axis=0)


def mean_and_spread(percent: Sequence[float]) -> tuple[float | None, float | None]:
    """For a table. One value has no spread."""
    mean = round(float(np.mean(percent)), 2) if percent else None
    return mean, round(float(np.std(percent, ddof=1)), 2) if len(percent) > 1 else None


def confusion_of(job: Job, fitted: Fitted, samples: Samples) -> list[list[int]]:
    # A paper's experiment is a choice among its own labels, so extra ones don't compete.
    guess = get_method(job.method).score(fitted, samples.stretches(job.test))[:, : len(samples.label_names)].argmax(1)
    counts = np.zeros((len(samples.label_names),) * 2, np.int64)
    np.add.at(counts, (samples.labels[job.test], guess), 1)
    return counts.tolist()


def run_jobs(jobs: Sequence[Job], samples: Samples, store: Path, *, cluster: str | None = None) -> Outcomes:
    digest = _digest(samples)
    paths = [store / f"{_key(job, digest)}.json" for job in jobs]
    kept = {path: path.read_bytes() for path in paths if path.exists()}
    waiting = [(job, path) for job, path in zip(jobs, paths, strict=True) if path not in kept]
    shared = [store, samples.signals, *own_files({job.method for job in jobs})]
    run = partial(_run_and_keep, samples)
    with parallel_map(run, waiting, jobs=processes_for(jobs), cluster=cluster, paths=shared) as finished:
        # Not read back, since a network's file system may show another machine's file late.
        kept |= {path: result for (_, path), result in zip(track(waiting, "Running"), finished, strict=True)}
    return Outcomes([(job, json.loads(kept[path])) for job, path in zip(jobs, paths, strict=True)])


def processes_for(jobs: Sequence[Job]) -> int:
    """Small networks run best one to a core. A GPU, or memory for the paper's scalograms, is not to be shared."""
    large = any(job.settings["device"] != "cpu" or job.settings.get("scalogram", 0) > 128 for job in jobs)
    return 1 if large or len(jobs) == 1 else -1


def _run_and_keep(samples: Samples, job_and_path: tuple[Job, Path]) -> bytes:
    job, path = job_and_path
    with scratch_folder(path.with_suffix("")) as checkpoint:
        resumable = replace(job, settings={**job.settings, "checkpoint": checkpoint})
        result = json.dumps(run_job(samples, resumable)).encode()
        with replacing(path) as file:
            file.write(result)
    return result


def run_job(samples: Samples, job: Job) -> Result:
    labels = samples.labels[job.train]
    if absent := set(range(len(samples.label_names))) - set(labels.tolist()):
        raise InputError(f"A split has no {samples.label_names[min(absent)]} left to train on. Add groups of it.")
    groups = samples.groups[job.train] if job.groups is None else job.groups
    settings = {**job.settings, "label_names": samples.label_names}
    fitted, _ = get_method(job.method).fit(samples.stretches(job.train), labels, groups, samples.robot, settings)
    return {"confusion": confusion_of(job, fitted, samples)} | (job.extras(job, fitted, samples) if job.extras else {})


def _digest(samples: Samples) -> int:
    described = [samples.channels, samples.sample_rate, samples.label_names, samples.robot.to_dict()]
    digest = zlib.crc32(json.dumps(described, sort_keys=True).encode())
    digest = zlib.crc32(np.concatenate([samples.starts, samples.labels, samples.groups]).tobytes(), digest)
    return zlib.crc32(np.load(samples.signals, mmap_mode="r").data, digest)


def _key(job: Job, digest: int) -> str:
    """Changes with the data, the split, the settings or the method's code, so that no stale result is reused."""
    code = "".join(file.read_text("latin-1") for file in own_files([job.method]))
    lasting = [digest, job.method, get_method(job.method).VERSION, code, dict(job.settings), job.tags]
    return hashlib.sha256(json.dumps(lasting).encode() + job.train.tobytes() + job.test.tobytes()).hexdigest()[:24]
