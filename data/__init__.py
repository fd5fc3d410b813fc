"""The data sets, installed as ``vario_lab.data``."""
