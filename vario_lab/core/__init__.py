"""Data from several contexts, partitions, least squares and the base of all results."""
