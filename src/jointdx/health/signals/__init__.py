"""Joints whose motion is not logged, judged by indicators of their signals alone."""
