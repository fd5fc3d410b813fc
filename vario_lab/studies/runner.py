"""Run methods over a grid of simulations and seeds."""

from __future__ import annotations

import json
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from inspect import Parameter, signature
from itertools import product
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.names import known_names, listing
from ..core.progress import progress
from ..simulation.settings import simulate
from .estimates import score_estimate

Row = dict[str, Any]
Grid = Mapping[str, Any]
MAX_RUNS = 1_000_000


def run_study(
    methods: Mapping[str, Callable[..., Any]],
    grid: Grid | Iterable[Grid] | None = None,
    seeds: int | Iterable[int] = 50,
    *,
    simulator: Callable[..., Any] = simulate,
    score: Callable[[Any, Any], Row | list[Row]] = score_estimate,
    n_jobs: int | None = None,
    checkpoint: str | Path | None = None,
) -> pd.DataFrame:
    """Simulate data for every setting and seed, run every method on them, and score it.

    Parameters
    ----------
    methods
        Functions by name. Each takes the `Contexts` and returns a graph, or a result that has one.
        One with a parameter `seed` gets the run's seed, and one with `truth` the whole simulation.
    grid
        Keywords of the simulator, each with a value or a list of values. All combinations run.
        Several such mappings in a list run one after the other.
    seeds
        The seeds, or how many of 0, 1, 2, ... to use.
    simulator
        Takes the grid's keywords and `seed`, and returns something with `.data`.
    score
        Takes a method's answer and the simulation. Returns numbers by name, or a list of such rows.
    n_jobs
        The number of processes, -1 for all cores. By default `joblib.parallel_config` decides,
        which can also select a Dask cluster. Only "seconds" depends on either.
    checkpoint
        A file that receives each finished run, so that the same call can carry on after a crash.
        It knows methods by name: delete it when their code, the simulator or the score changes.

    Returns
    -------
    DataFrame
        A row per run: "method", the grid's keywords, "seed", the scores, the CPU "seconds" of the
        method's thread, and "error", which is missing unless the method raised one. An interrupted
        study warns, returns the runs that it finished, and has ``attrs["complete"]`` false.

    Examples
    --------
    >>> import networkx as nx
    >>> methods = {"oracle": lambda data, truth: truth.graph, "silent": lambda data: nx.DiGraph()}
    >>> results = run_study(methods, {"setting": ["hard", "noise"], "n_rows": 20}, seeds=3)
    >>> len(results), results.groupby("method")["f1"].mean().to_dict()
    (12, {'oracle': 1.0, 'silent': 0.0})
    """
    from joblib import Parallel, delayed

    if not (isinstance(methods, Mapping) and methods and all(map(callable, methods.values()))):
        raise ValueError('Give the methods as functions by name: {"joint": vl.find_graph}.')
    chosen = _list_seeds(seeds)
    settings = _expand({} if grid is None else grid, simulator)
    if not 0 < (total := len(methods) * len(settings) * len(chosen)) <= MAX_RUNS:
        raise ValueError(f"That makes {total:,} runs. Ask for 1 to {MAX_RUNS:,}.")

    finished = _read(Path(checkpoint)) if checkpoint else {}
    tasks = []
    for seed, setting in product(chosen, settings):  # seeds first: a part covers every setting
        keys = {name: _key(name, setting, seed) for name in methods}
        if todo := {key: methods[name] for name, key in keys.items() if key not in finished}:
            tasks.append(delayed(_run)(todo, simulator, setting, seed, score))
    complete = True
    try:
        batches = Parallel(n_jobs, return_as="generator_unordered")(tasks)
        for runs in progress(batches, "Data sets", len(tasks)):
            finished |= runs
            if checkpoint:
                _append(Path(checkpoint), runs)
    except (KeyboardInterrupt, BrokenExecutor) as stop:
        complete = False
        warnings.warn(f"{type(stop).__name__}: keeping the finished runs only.", stacklevel=2)

    rows = [
        {"method": name, **setting, "seed": seed, **row}
        for setting, seed, name in product(settings, chosen, methods)
        for row in finished.get(_key(name, setting, seed), [])
    ]
    first, last = ["method", *settings[0], "seed"], ["seconds", "error"]
    scores = dict.fromkeys(column for row in rows for column in row if column not in first + last)
    results = pd.DataFrame(rows, columns=[*first, *scores, *last])
    results["error"] = results["error"].astype("string")
    results.attrs["complete"] = complete
    return results


def _list_seeds(seeds: Any) -> Sequence[int]:
    if isinstance(seeds, Integral | range):
        return seeds if isinstance(seeds, range) else range(seeds)
    given = list(seeds) if np.iterable(seeds) else [seeds]
    if not all(isinstance(seed, Integral) for seed in given):
        raise ValueError("Give the seeds as whole numbers, or say how many.")
    return list(dict.fromkeys(given))


def _expand(grid: Grid | Iterable[Grid], simulator: Callable[..., Any]) -> list[Row]:
    """List the distinct settings. A keyword that one grid leaves out has its default there."""
    settings = []
    for part in [grid] if isinstance(grid, Mapping) else grid:
        if not isinstance(part, Mapping):
            raise ValueError('Give the grid as values by keyword: {"n_rows": [50, 500]}.')
        choices = [v if np.iterable(v) and not isinstance(v, str) else [v] for v in part.values()]
        settings += [dict(zip(part, values, strict=True)) for values in product(*choices)]
    keywords = list(dict.fromkeys(keyword for setting in settings for keyword in setting))
    parameters = signature(simulator).parameters
    if "seed" in keywords:
        raise ValueError("Take 'seed' out of the grid, and pass seeds= instead.")
    if all(p.kind is not Parameter.VAR_KEYWORD for p in parameters.values()):
        known_names(keywords, [name for name in parameters if name != "seed"], "grid keyword")
    defaults = {name: p.default for name, p in parameters.items() if p.default is not p.empty}
    defaults = {keyword: defaults[keyword] for keyword in keywords if keyword in defaults}
    ordered = dict.fromkeys(keywords)
    return list({_key("", s, 0): s for s in (ordered | defaults | s for s in settings)}.values())


def _run(
    methods: Mapping[str, Callable[..., Any]],
    simulator: Callable[..., Any],
    setting: Row,
    seed: int,
    score: Callable[[Any, Any], Row | list[Row]],
) -> dict[str, list[Row]]:
    """Try the methods on one simulation."""
    truth = simulator(**setting, seed=seed)
    offers, runs = {"seed": seed, "truth": truth}, {}
    for key, method in methods.items():
        start = time.thread_time()
        try:
            wanted = signature(method).parameters
            answer = method(truth.data, **{k: v for k, v in offers.items() if k in wanted})
            seconds = getattr(answer, "seconds", None) or time.thread_time() - start
            scores = score(answer, truth)
            rows = scores if isinstance(scores, list) else [scores]
            if taken := {"method", *setting, "seed", "seconds", "error"} & set().union(*rows):
                raise ValueError(
                    f"The study has its own column {listing(taken)}. Rename the score."
                )
            runs[key] = [{**row, "seconds": seconds} for row in rows]
        except (Exception, SystemExit) as error:
            message = f"{type(error).__name__}: {error}"
            runs[key] = [{"seconds": time.thread_time() - start, "error": message}]
    return runs


def _key(method: str, setting: Row, seed: int) -> str:
    return _json([method, setting, seed], sort_keys=True)


def _json(value: object, sort_keys: bool = False) -> str:
    def plain(other: object) -> object:
        return other.item() if isinstance(other, np.generic) else repr(other)

    return json.dumps(value, default=plain, sort_keys=sort_keys)


def _append(path: Path, runs: Mapping[str, list[Row]]) -> None:
    """Add a line with the runs that succeeded. The others get a new try next time."""
    good = {key: rows for key, rows in runs.items() if not any("error" in row for row in rows)}
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" + _json(good))


def _read(path: Path) -> dict[str, list[Row]]:
    """Give the runs of a checkpoint, starting one if there is none."""
    header = b"vario_lab study checkpoint"
    if not path.exists() or not path.stat().st_size:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(header)
    first, *lines = path.read_bytes().splitlines()
    if first != header:
        raise ValueError(f"'{path}' is not a checkpoint. Name a file that does not exist yet.")
    finished: dict[str, list[Row]] = {}
    for line in lines:
        with suppress(json.JSONDecodeError):  # a crash cut this line short
            finished |= json.loads(line)
    return finished
