"""The joint search over graphs and partitions."""
