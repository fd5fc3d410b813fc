"""Data with a known truth: linear SCMs, the paper's settings, reactions and bandits."""
