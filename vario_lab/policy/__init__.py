"""Invariant policies, and tests under a distribution shift."""
