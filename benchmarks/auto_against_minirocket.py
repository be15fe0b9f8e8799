"""Time to fit and predict every task, for auto and then for aeon's MiniRocket.

    python -m venv /path/to/peers && /path/to/peers/bin/pip install aeon==1.6.0 pyarrow
    python benchmarks/auto_against_minirocket.py TASKS /path/to/peers/bin/python

Each runs in a process of its own, on one thread, from recordings in memory. Imports and Numba's compilation are left
out, by a first run on one small fold. real_tasks.py describes the folder.
"""

import argparse
import json
import os
import subprocess
import sys
import time

import numpy as np
from real_tasks import balanced_percent, diagnose_task, read_tasks, truth_of

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")
ONE_THREAD["LOKY_MAX_CPU_COUNT"] = "1"


def auto(folds):
    return [diagnosis.label for diagnosis in diagnose_task(folds)[0]]


def minirocket(folds):
    """It needs series of one length. Training spans are cut to the usual test clip's, and short ones are padded."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    guesses = []
    for train, test, _ in folds:
        length = int(np.median([len(clip.signals) for clip in test]))
        pieces = [(piece, span.label) for span in train for piece in _pieces(span.signals, length)]
        series, labels = map(np.array, zip(*pieces, strict=True))
        classifier = MiniRocketClassifier(random_state=0).fit(series, labels)
        guesses += classifier.predict(np.array([_pieces(clip.signals, length)[0] for clip in test])).tolist()
    return guesses


def _pieces(signals, length):
    values = signals.to_numpy(np.float32).T
    values = np.pad(values, [(0, 0), (0, max(length - values.shape[1], 0))], mode="edge")
    return [values[:, start : start + length] for start in range(0, values.shape[1] - length + 1, length)]


def measure(run, folder):
    tasks = read_tasks(folder)
    # Numba compiles apart for one channel and for several.
    for single in True, False:
        alike = [fold for folds in tasks.values() for fold in folds if (fold.train[0].signals.shape[1] == 1) == single]
        for fold in sorted(alike, key=lambda fold: sum(span.signals.size for span in fold.train))[:1]:
            run([fold._replace(test=fold.test[:2])])
    rows = {}
    for name, folds in tasks.items():
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        guesses = run(folds)
        wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
        rows[name] = wall_s, cpu_s, balanced_percent(truth_of(folds), guesses)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks")
    parser.add_argument("aeon_python", help="a Python that has aeon")
    parser.add_argument("--only", choices=["auto", "minirocket"], help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.only:
        print(json.dumps(measure({"auto": auto, "minirocket": minirocket}[args.only], args.tasks)))
        return
    totals = []
    for name, python in ("auto", sys.executable), ("minirocket", args.aeon_python):
        command = [python, __file__, args.tasks, args.aeon_python, "--only", name]
        rows = json.loads(subprocess.check_output(command, env=os.environ | ONE_THREAD))
        for task, (wall_s, cpu_s, accuracy) in rows.items():
            print(f"{name:10} {task:22} {wall_s:6.1f} s wall {cpu_s:6.1f} s CPU {accuracy:6.1f}%")
        totals.append(np.sum([*rows.values()], axis=0)[:2])
        print(f"{name:10} {'all':22} {totals[-1][0]:6.1f} s wall {totals[-1][1]:6.1f} s CPU", flush=True)
    print("auto over MiniRocket: {:.2f} wall, {:.2f} CPU".format(*totals[0] / totals[1]))


if __name__ == "__main__":
    main()
