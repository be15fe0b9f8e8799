"""Time jointdx beside its peers, on simulated inputs. Linux only, since memory is read from /proc.

python -m benchmarks.speed [ROW...] [--quick] [--profile]
"""

import argparse
import os
import sys

from benchmarks.speed import classifiers, commands, networks, wavelet

ROWS = {
    "wavelet": wavelet.transform,
    "step": networks.step,
    "fit": networks.fit,
    "window": networks.window,
    "hours": commands.diagnose_hours,
    "files": commands.diagnose_files,
    "train": commands.train,
    "peer": classifiers.train_and_diagnose,
    "check": commands.check,
    "evaluate": commands.evaluate,
    "report": commands.report,
    "simulate": commands.simulate,
    "export": commands.network_files,
    "demo": commands.demo,
    "start": commands.start,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; all if none is named")
    parser.add_argument("--quick", action="store_true", help="the small inputs alone")
    parser.add_argument("--profile", action="store_true", help="also show where our library call spends its time")
    options = parser.parse_args()
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"There is no row called {unknown.pop()}. Choose from {', '.join(ROWS)}.")
    sys.stdout.reconfigure(line_buffering=True)
    print(f"Simulated inputs. Cores: {len(os.sched_getaffinity(0))}. Load before the start: {os.getloadavg()[0]:.1f}.")
    for row in options.rows or ROWS:
        ROWS[row](options)


if __name__ == "__main__":
    main()
