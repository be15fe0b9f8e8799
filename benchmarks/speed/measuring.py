"""Timing, memory and profiles, and the table that shows them."""

import cProfile
import os
import pickle
import pstats
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

WORK = Path(__file__).parents[2] / ".bench"
"""Holds the peers and the inputs between runs."""


class Figures(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_bytes: int = 0
    note: str = ""


def _resident_bytes(pid):
    """Of a process and its descendants. Pages that they share count once for each, so this errs high."""
    return sum(int(status[21]) for status in _statuses(pid)) * os.sysconf("SC_PAGE_SIZE")


def _workers_cpu_s():
    """Of this process's living descendants."""
    ticks = sum(int(status[11]) + int(status[12]) for status in _statuses(os.getpid())[1:])
    return ticks / os.sysconf("SC_CLK_TCK")


def _statuses(pid):
    """The fields of /proc/PID/stat that follow the name, for a process and then its descendants."""
    process, found = Path(f"/proc/{pid}"), []
    # A process or a thread may end while it is being read.
    with suppress(OSError):
        found.append((process / "stat").read_text().rpartition(")")[2].split())
        for children in process.glob("task/*/children"):
            found += [status for child in children.read_text().split() for status in _statuses(child)]
    return found


def timed(work, *, calls=1):
    """Per call. What ``work`` returns is the note, if it is text."""
    cpu, wall = time.process_time(), time.perf_counter()
    for _ in range(calls - 1):
        work()
    result = work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return Figures(wall / calls, cpu / calls, note=result if isinstance(result, str) else "")


def run_command(*command):
    """From the start of its process to the end. Time and memory include the processes that it starts."""
    began, peak_bytes, before = time.perf_counter(), 0, resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
        while process.poll() is None:
            peak_bytes = max(peak_bytes, _resident_bytes(process.pid))
            time.sleep(min(0.05, (time.perf_counter() - began) / 50))
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{process.args} failed:\n{errors.read().decode()}")
    wall_s, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Figures(wall_s, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak_bytes)


def run_apart(prepare, *, python=sys.executable):
    """Time one call of what ``prepare`` returns, in a new process, so that the peak memory is its own."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "job")
        file.write_bytes(pickle.dumps(prepare))
        whole = run_command(python, "-c", f"import {__name__} as m, sys; m.serve(sys.argv[1])", file)
        return pickle.loads(file.read_bytes())._replace(peak_bytes=whole.peak_bytes)


def serve(file):
    """The other side of ``run_apart``."""
    work = pickle.loads(Path(file).read_bytes())()
    before_s = _workers_cpu_s()
    call = timed(work)
    Path(file).write_bytes(pickle.dumps(call._replace(cpu_s=call.cpu_s + _workers_cpu_s() - before_s)))


def race(preparers, *, rounds, calls):
    """Medians of turns taken in one process, so that a slow spell hits all alike. Memory comes from a run apart."""
    works = {name: prepare() for name, prepare in preparers.items()}
    turns = {name: [] for name in works}
    for _ in range(rounds):
        for name, work in works.items():
            work()
            turns[name].append(timed(work, calls=calls))
    return {
        name: Figures(
            statistics.median(turn.wall_s for turn in own),
            statistics.median(turn.cpu_s for turn in own),
            run_apart(preparers[name]).peak_bytes,
        )
        for name, own in turns.items()
    }


def show(title, results):
    """Ratios are to the first of the ``results``."""
    print(f"\n{title}\n  {'':46}{'wall':>11}{'ratio':>7}{'CPU':>11}{'ratio':>7}{'peak':>9}")
    first = next(iter(results.values()))
    for name, (wall_s, cpu_s, peak_bytes, note) in results.items():
        times = f"{_duration(wall_s)}{wall_s / first.wall_s:7.2f}{_duration(cpu_s)}{cpu_s / first.cpu_s:7.2f}"
        print(f"  {name:46}{times}{peak_bytes / 1e9:6.2f} GB  {note}".rstrip())


def show_profile(prepare, *, calls=1):
    """Of this process's main thread alone: pin the run to one core to keep the work there."""
    work = prepare()
    with cProfile.Profile() as profile:
        timed(work, calls=calls)
    stats = pstats.Stats(profile).strip_dirs()
    stats.sort_stats("tottime").print_stats(10)
    stats.sort_stats("cumtime").print_stats(25)


def _duration(seconds):
    return f"{seconds:9.1f} s" if seconds >= 1 else f"{seconds * 1e3:8.2f} ms"
