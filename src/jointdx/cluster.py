"""The parallel map's way to a Dask cluster.

It uses Dask's client, not joblib's backend for it. That one scatters large arguments, which die with their worker.
"""

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

from jointdx.errors import InputError, missing_extra

CONNECT_S, FIRST_WORKER_S = 3.0, 10.0
# Enough that one slow item idles no worker, and few enough to bound the results that wait their turn.
_AHEAD_PER_WORKER = 16


def require_cluster(address: str | None) -> None:
    """Refuse a cluster that can't be used before any work is done here."""
    if address is not None:
        cluster_size(address)


def cluster_size(address: str) -> int:
    with _connected(address) as client:
        return len(client.nthreads())


def map_on_cluster(
    function: Callable[[Any], Any], items: Iterable[Any], address: str, paths: Iterable[Path]
) -> Generator[Any, None, None]:
    with _connected(address) as client:
        _require_shared(client, address, paths)
        # As a task's result, the function goes to each worker once, and the scheduler can make it again.
        shared, waiting = _submit(client, pickle.loads, function), deque[Any]()
        ahead = _AHEAD_PER_WORKER * max(len(client.nthreads()), 1)
        for item in items:
            waiting.append(_submit(client, _call, item, shared))
            if len(waiting) >= ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _submit(client: Any, function: Callable[..., Any], argument: Any, *more: Any) -> Any:
    """The argument goes as bytes, or Dask would search all of it for tasks."""
    import cloudpickle

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(function, cloudpickle.dumps(argument), *more, pure=False)


def _call(item: bytes, function: Callable[[Any], Any]) -> Any:
    return function(pickle.loads(item))


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ModuleNotFoundError as error:
        raise missing_extra("--cluster", error, extra="cluster") from error
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Check that it runs, and give the address that it printed, "
            "such as tcp://HOST:8786."
        ) from error
    with client:
        try:
            _require_workers(client, address)
            yield client
        except KilledWorker as error:
            raise InputError(
                f"One piece of work killed several workers of {address} in turn. Look at their logs, and give each "
                "more memory."
            ) from error
        except (CancelledError, CommClosedError) as error:
            raise InputError(f"The Dask scheduler at {address} went away. Start it, and run this again.") from error


def _require_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=FIRST_WORKER_S)
    except TimeoutError as error:
        raise InputError(f"{address} has no workers. Start some with dask worker {address} --nthreads 1.") from error
    versions = client.run(metadata.version, "jointdx", on_error="return")
    try:
        versions[address] = client.run_on_scheduler(metadata.version, "jointdx")
    except ImportError:
        versions[address] = None
    ours = metadata.version("jointdx")
    for place, theirs in versions.items():
        if theirs != ours:
            has = f"jointdx {theirs}" if isinstance(theirs, str) else "no jointdx"
            raise InputError(f"The Dask process at {place} has {has}. Install jointdx {ours} there, as it is here.")


def _require_shared(client: Any, address: str, paths: Iterable[Path]) -> None:
    """Or every recording would come back as unreadable. One file stands for its folder."""
    samples: dict[Path, Path] = {}
    for path in paths:
        if path.parent not in samples and path.exists():
            samples[path.parent] = path.absolute()
    for worker, unseen in client.run(_first_unseen, list(samples.values())).items():
        if unseen:
            raise InputError(
                f"The worker {worker} of {address} can't see {unseen}. Put it on a file system that every worker "
                "has at the same path."
            )


def _first_unseen(paths: list[Path]) -> Path | None:
    return next((path for path in paths if not path.exists()), None)
