"""The peers, from their own packages. Each takes a `Contexts` and gives an `Estimate`."""
