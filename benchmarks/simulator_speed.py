"""Time a preset, and measure the memory of all its processes together. Linux only, since it reads /proc.

python -m benchmarks.simulator_speed [--preset NAME] [--per-label N]
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait

from benchmarks.speed.measuring import resident_bytes
from jointdx.simulation import PRESETS, simulate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--preset", choices=PRESETS, default="fusion")
    parser.add_argument("--per-label", type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as out, ThreadPoolExecutor(1) as background:
        started, peak_bytes = time.perf_counter(), 0
        run = background.submit(simulate, options.preset, out, per_label=options.per_label)
        while wait([run], timeout=0.1).not_done:
            peak_bytes = max(peak_bytes, resident_bytes(os.getpid()))
        elapsed_s = time.perf_counter() - started
        sizes = [file.stat().st_size for file in run.result().parent.rglob("*.parquet")]
    print(
        f"{options.preset}: {len(sizes)} simulated recordings in {elapsed_s:.1f} s on {os.cpu_count()} cores, "
        f"{peak_bytes / 1e6:.0f} MB of memory at most, {sum(sizes) / 1e6:.0f} MB on disk"
    )


if __name__ == "__main__":
    main()
