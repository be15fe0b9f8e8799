"""Each feature's name and version, which a model file records.

A stored model's weights mean something only for the features that it was trained on. So whatever changes a feature's
values must raise its version here, and keep the earlier one beside a migration. The tests pin each version's values.
"""

FEATURE_VERSIONS = {
    "dynamics": 1,
    "order-spectra": 1,
    "moment-levels": 1,
    "residual-profiles": 1,
    "signal-indicators": 1,
    "motion-indicators": 1,
}
