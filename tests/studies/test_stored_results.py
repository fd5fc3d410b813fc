"""The stored results are complete, and they are what the code gives now.

After a change to a method, run ``python -m benchmarks.study ours``.
"""

import pandas as pd
import pytest

import vario_lab as vl
from benchmarks import study_partitions, study_tables

RUNS = vl.datasets.table("study_graphs")
DESIGN = list(RUNS)[1 : list(RUNS).index("seed")]
OURS = {
    "find_graph": vl.find_graph,
    "find_parents": vl.each_target(vl.find_parents),
    "Vario mdl": vl.each_target(vl.vario),
    "Vario elbow": vl.each_target(vl.vario, score="elbow"),
}


def test_every_setting_has_enough_graphs_and_every_run_a_version():
    seeds = RUNS.groupby(["method", *DESIGN], dropna=False)["seed"].nunique()
    assert set(seeds[list(OURS)]) == {50}
    assert set(seeds.drop(list(OURS))) == {20}
    assert set(RUNS["method"]) == {*study_tables.OURS, *study_tables.PEERS}
    assert RUNS["version"].str.fullmatch(r"[a-z-]+ \d\S+").all()


@pytest.mark.parametrize("method", OURS)
def test_stored_runs_can_be_repeated(method):
    runs = RUNS[(RUNS["method"] == method) & (RUNS["n_variables"] <= 5) & RUNS["error"].isna()]
    for _, run in runs[runs["n_contexts"] <= 8].sample(12, random_state=0).iterrows():
        sim = vl.simulate(**run[[*DESIGN, "seed"]].dropna())
        scores = pd.Series(vl.score_estimate(OURS[method](sim.data), sim))
        assert scores.tolist() == pytest.approx(run[scores.index].tolist(), abs=1e-3)


@pytest.mark.parametrize(
    ("table", "rerun", "metric"),
    [
        ("study_partitions", study_partitions.decisions, "confidence"),
        ("study_pooling", study_partitions.predictions, "squared_error"),
    ],
)
def test_the_stored_figures_can_be_repeated(table, rerun, metric, monkeypatch):
    monkeypatch.setattr(study_partitions, "SEEDS", 1)
    fresh = rerun(jobs=1).sort_values("method", kind="stable")
    stored = vl.datasets.table(table).query("seed == 0")
    assert fresh[metric].tolist() == pytest.approx(stored[metric].tolist(), rel=1e-3, abs=1e-6)


def test_the_page_shows_the_stored_results():
    assert study_tables.PAGE.read_text(encoding="utf-8") == study_tables.current_page()
