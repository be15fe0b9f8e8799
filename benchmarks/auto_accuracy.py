"""Accuracy and calibration of auto on real faults: python benchmarks/auto_accuracy.py TASKS [--ablate]

--ablate runs the tasks again without each expert in turn. real_tasks.py describes the folder.
"""

import argparse

import numpy as np
from real_tasks import balanced_percent, diagnose_task, read_tasks, truth_of

from jointdx.methods.auto.experts import EXPERTS

BINS = 10


def calibration_error(confidences, hits):
    """The gap between mean confidence and accuracy in each of ten even bins, weighted by the clips in it."""
    bins = np.minimum((confidences * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, weights=confidences - hits)).sum() / len(hits))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks")
    parser.add_argument("--ablate", action="store_true")
    args = parser.parse_args()
    tasks = read_tasks(args.tasks)

    print(f"{'task':22} accuracy  confidence - hits  calibration error")
    answers, accuracies, experts = [], [], {}
    for name, folds in tasks.items():
        truth, (found, model) = truth_of(folds), diagnose_task(folds)
        experts[name] = model.fitted.description["panels"][0]["weights"]
        accuracies.append(balanced_percent(truth, [diagnosis.label for diagnosis in found]))
        own = np.array([(d.confidence or 0, d.label == label) for d, label in zip(found, truth, strict=True)]).T
        answers.append(own)
        gap, error = (own[0] - own[1]).mean(), calibration_error(*own)
        print(f"{name:22} {accuracies[-1]:8.1f} {gap:+18.3f} {error:18.3f}", flush=True)
    confidences, hits = np.concatenate(answers, axis=1)
    print(f"mean error {100 - np.mean(accuracies):.1f}%")
    print(f"calibration error over all {len(hits)} clips: {calibration_error(confidences, hits):.3f}")

    for expert in EXPERTS if args.ablate else ():
        changes = dict.fromkeys(tasks, 0.0)
        for (name, folds), accuracy in zip(tasks.items(), accuracies, strict=True):
            if expert not in experts[name]:
                continue
            found, _ = diagnose_task(folds, {"without": expert})
            changes[name] = balanced_percent(truth_of(folds), [diagnosis.label for diagnosis in found]) - accuracy
        moved = ", ".join(f"{name} {change:+.1f}" for name, change in changes.items() if abs(change) >= 0.5)
        print(f"without {expert}: mean {np.mean([*changes.values()]):+.2f}; {moved}", flush=True)


if __name__ == "__main__":
    main()
