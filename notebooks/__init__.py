"""The lessons, installed as ``vario_lab.notebooks``."""
