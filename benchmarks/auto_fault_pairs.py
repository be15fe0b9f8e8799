"""Train auto on single simulated faults, and diagnose pairs that it never saw: python benchmarks/auto_fault_pairs.py"""

from dataclasses import replace
from itertools import combinations

import numpy as np

import jointdx
from jointdx.labels import HEALTHY, faults_of
from jointdx.simulation.presets import PRESETS
from jointdx.simulation.rigs import RIGS

TRAINED_PER_LABEL = 20
TESTED_PER_LABEL = 30


def record(preset, labels, per_label, *, seed):
    takes = replace(PRESETS[preset], labels=tuple(labels), per_label=per_label).plan(seed).takes
    return [take.record(RIGS[preset]) for take in takes], [take.label for take in takes]


def main():
    for preset in "fusion", "few-shot":
        rate = RIGS[preset].sample_rate
        faults = sorted({fault for label in PRESETS[preset].labels for fault in faults_of(label)})
        singles = [HEALTHY, *(":".join(fault) for fault in faults)]
        pairs = [f"{':'.join(a)}+{':'.join(b)}" for a, b in combinations(faults, 2) if a[0] != b[0]]
        recordings, labels = record(preset, singles, TRAINED_PER_LABEL, seed=11)
        model = jointdx.train(recordings, labels=labels, sample_rate=rate)
        for seed, (name, tested) in enumerate([("unseen pairs", pairs), ("trained labels", singles)], start=12):
            recordings, labels = record(preset, tested, TESTED_PER_LABEL, seed=seed)
            found = jointdx.diagnose(model, recordings, sample_rate=rate)
            named = [[(fault.joint, fault.fault) for fault in diagnosis.faults] for diagnosis in found]
            right = np.mean([own == faults_of(label) for own, label in zip(named, labels, strict=True)])
            print(
                f"{preset} (simulated), {len(tested)} {name}: exactly the right faults in {right:.1%} of {len(found)}"
            )


if __name__ == "__main__":
    main()
