"""The one parallel map: in this process, in several, or on a cluster."""

import logging
import queue
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from logging.handlers import QueueHandler
from pathlib import Path
from typing import Any, TypeVar

from jointdx.cluster import cluster_size, map_on_cluster

Item = TypeVar("Item")
Result = TypeVar("Result")
_Answer = tuple[Result, list[logging.LogRecord]]

# More would mostly wait for the interpreter's lock, and each holds a batch in memory.
_MOST_THREADS = 4

_in_worker = ContextVar("in_worker", default=False)
# The working folder, the log and PyTorch's random numbers belong to the process, and a Dask worker may have threads.
_one_at_a_time = threading.Lock()
_limit_lock = threading.Lock()
_limit_holders: list[Any] = []


@contextmanager
def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int,
    cluster: str | None = None,
    paths: Iterable[Path] = (),
) -> Iterator[Iterator[Result]]:
    """Yield the results in order, from ``jobs`` processes (-1: one per core). Leaving early cancels the rest.

    With the address of a Dask scheduler as ``cluster``, they come from its workers, which must see ``paths``.
    An item whose worker dies there is run again.
    """
    if cluster is None and (jobs == 1 or _in_worker.get()):
        yield map(function, items)
        return
    task = partial(_as_if_here, function, Path.cwd())
    answers = _map_in_processes(task, items, jobs) if cluster is None else map_on_cluster(task, items, cluster, paths)
    with closing(answers):
        yield map(_relayed, answers)


def thread_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """For NumPy's work within one task. A worker has no threads, since the other workers have the other cores."""
    threads = 1 if _in_worker.get() else min(worker_count(jobs=-1, cluster=None), _MOST_THREADS)
    if threads == 1:
        return list(map(function, items))
    with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For work on small matrices, between which BLAS's idle threads would spin on the cores that ours need."""
    # The limit belongs to the process: the first caller sets it, and the last one lifts it.
    with _limit_lock:
        _limit_holders.append(_limit_holders[0] if _limit_holders else _libraries().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _limit_lock:
            limit = _limit_holders.pop()
            if not _limit_holders:
                limit.restore_original_limits()


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def worker_count(*, jobs: int, cluster: str | None) -> int:
    from joblib import effective_n_jobs

    return effective_n_jobs(jobs) if cluster is None else cluster_size(cluster)


def _map_in_processes(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Generator[Result, None, None]:
    from joblib import Parallel, delayed

    # A worker whose memory has grown, as by loading PyTorch, is replaced between two tasks, and nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)
    # Without max_nbytes, a model's larger arrays would arrive as read-only memory maps.
    results = Parallel(n_jobs=jobs, return_as="generator", max_nbytes=None)(delayed(function)(item) for item in items)
    try:
        for result in results:  # noqa: UP028 (yield from would close it outside the filter below)
            yield result
    finally:
        # After an interruption joblib warns of the tasks that it cancels, which is no news.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            results.close()


def _as_if_here(function: Callable[[Item], Result], folder: Path, item: Item) -> _Answer[Result]:
    """In a worker: relative paths mean what they do to the caller, and warnings go back with the result."""
    records: queue.SimpleQueue[Any] = queue.SimpleQueue()
    logger, handler = logging.getLogger("jointdx"), QueueHandler(records)
    with _one_at_a_time, chdir(folder) if folder.is_dir() else nullcontext():
        # With one core, joblib's worker is the caller itself.
        kept, token = (logger.handlers, logger.propagate), _in_worker.set(True)
        logger.handlers, logger.propagate = [handler], False
        try:
            return function(item), [records.get() for _ in range(records.qsize())]
        finally:
            logger.handlers, logger.propagate = kept
            _in_worker.reset(token)


def _relayed(answer: _Answer[Result]) -> Result:
    result, records = answer
    for record in records:
        if (logger := logging.getLogger(record.name)).isEnabledFor(record.levelno):
            logger.handle(record)
    return result
