"""Time `jointdx --help`, and a diagnosis of one short file, each in a new process.

python benchmarks/startup.py
"""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jointdx

PROGRAM = Path(sys.executable).with_name("jointdx")


def report(name: str, *arguments: object, runs: int = 9) -> None:
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        subprocess.run([PROGRAM, *map(str, arguments)], check=True, capture_output=True)
        seconds.append(time.perf_counter() - began)
    print(f"{name:42} median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s of {runs}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        jointdx.train(jointdx.simulate("fusion", folder / "data", per_label=10)).save(folder / "model.jdx")
        report("--help", "--help")
        report(
            "diagnose, 5 s of 24 channels", "diagnose", folder / "model.jdx", folder / "data/recordings/00001.parquet"
        )
        with contextlib.chdir(folder):
            report("demo", "demo", runs=3)


if __name__ == "__main__":
    main()
