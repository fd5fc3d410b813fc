"""How much a second worker speeds up a study of a minute. Wall-clock time: use an idle machine."""

import time

import pandas as pd
from threadpoolctl import threadpool_limits

import vario_lab as vl

SECONDS = 60
METHODS = {"find_graph": vl.find_graph, "Vario": vl.each_target(vl.vario)}
GRID = {"setting": ["group-shift", "mechanism"], "n_variables": [5, 8]}


def timed(seeds: int, n_jobs: int) -> tuple[float, pd.DataFrame]:
    """Run the study. The time includes starting the workers."""
    start = time.perf_counter()
    results = vl.run_study(METHODS, GRID, seeds, n_jobs=n_jobs)
    return time.perf_counter() - start, results.drop(columns="seconds")


def main() -> None:
    """Size the study by a pilot, and run it on one worker and on two."""
    timed(1, 1)
    seeds = round(SECONDS * 10 / timed(10, 1)[0])
    (one, alone), (two, shared) = timed(seeds, 1), timed(seeds, 2)
    print(f"{len(alone):,} runs: {one:.1f} s on one worker, {two:.1f} s on two, {one / two:.2f}x")
    print(f"Same results: {alone.equals(shared)}; failed runs: {alone['error'].count()}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
