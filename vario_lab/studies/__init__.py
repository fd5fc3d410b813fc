"""Repeated runs of methods on simulated data, and their metrics."""
