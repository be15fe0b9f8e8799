"""Joints whose motion is logged, judged against what that motion should cause."""
