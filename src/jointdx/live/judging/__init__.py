"""From a robot's rows to its verdicts."""
