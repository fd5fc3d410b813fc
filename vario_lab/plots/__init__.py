"""Matplotlib figures of plain values: graphs, tables and partitions."""
