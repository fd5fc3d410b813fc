"""Which contexts share a mechanism: the scores, the partition searches and Vario."""
