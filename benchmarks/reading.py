"""`read_contexts` beside `pandas.read_csv`, which only parses: python -m benchmarks.reading"""

import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import vario_lab as vl

from .timing import cpu_seconds

SIZES = 100_000, 1_000_000
FORMS = {  # how pandas writes each; short cells are the hardest case, as they parse quickly
    "CSV as pandas writes it": {},
    "CSV with six decimals": {"float_format": "%.6f"},
    "semicolons, decimal commas, Windows-1252": {
        "sep": ";",
        "decimal": ",",
        "encoding": "cp1252",
        "float_format": "%.6f",
    },
}


def write_study(path: Path, n_rows: int, form: dict) -> None:
    """Write four sites and four variables, in a random order of rows."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("ABCY"))
    frame.insert(0, "site", rng.choice(["Bonn", "Oslo", "Rome", "Zürich"], n_rows))
    frame.to_csv(path, index=False, **form)


def traced_megabytes(work: Callable[[], object]) -> float:
    """Give the peak of the memory that a call allocates in Python and numpy."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    """Print times and memory at two sizes, and their ratios."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "study.csv")
        for name, form in FORMS.items():
            print(name)
            costs = []
            for n_rows in SIZES:
                write_study(path, n_rows, form)
                read = partial(vl.read_contexts, path, context="site")
                options = {key: value for key, value in form.items() if key != "float_format"}
                rivals = read, partial(pd.read_csv, path, **options)
                rounds = [
                    [cpu_seconds(work, 1, warm_up=False) for work in rivals] for _ in range(7)
                ]
                ours, plain = np.median(rounds, axis=0)  # taking turns, so that both meet one load
                costs.append((ours, traced_megabytes(read)))
                print(
                    f"  {n_rows:>9,} rows, {path.stat().st_size / 1e6:.0f} MB: {ours:.2f} s and "
                    f"{costs[-1][1]:.0f} MB; pandas {plain:.2f} s; ratio {ours / plain:.2f}"
                )
            time, memory = np.divide(costs[1], costs[0])
            print(f"  ten times the rows: {time:.1f} times the time, {memory:.1f} times the memory")


if __name__ == "__main__":
    main()
