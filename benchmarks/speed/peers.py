"""Peers that are no dependency of ours, installed apart on first use."""

import ctypes
import os
import subprocess
import sys

from benchmarks.speed.measuring import WORK

_FCWT = "fcwt==0.1.18"


def load_fcwt():
    """Building it takes a C++ compiler."""
    folder = WORK / f"peers-{sys.implementation.cache_tag}"
    if not (folder / "fcwt").exists():
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder, _FCWT], check=True
        )
    # It ships FFTW under names that the linker doesn't look for.
    for library in "libfftw3fl.so", "libfftw3f_ompl.so":
        ctypes.CDLL(folder / "fcwt" / library, os.RTLD_GLOBAL | os.RTLD_LAZY)
    sys.path.append(str(folder))
    import fcwt

    return fcwt
