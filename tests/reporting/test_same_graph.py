"""Harmless differences between tables leave the graph as it is."""

import os
import subprocess
import sys

import pandas as pd
import pytest

import vario_lab as vl

TRUTH = {"A → Y", "B → Y", "Y → C"}
CHANGES = {
    "none": lambda f: f,
    "nullable types": lambda f: f.convert_dtypes(),
    "reversed rows": lambda f: f[::-1],
    "reversed columns": lambda f: f.iloc[:, ::-1],
    "a small unit": lambda f: f.assign(A=f["A"] * 1e9),
    "a large unit": lambda f: f.assign(A=f["A"] * 1e-9),
    "an offset": lambda f: f.assign(**{name: f[name] + 1e9 for name in "ABCY"}),
    "an unused category": lambda f: f.astype(
        {"site": pd.CategoricalDtype([*f.site.unique(), "x"])}
    ),
}


def edges(frame):
    return set(vl.find_graph(vl.Contexts.from_frame(frame, "site")).edges["edge"])


@pytest.mark.parametrize("change", CHANGES)
def test_the_form_of_the_table_does_not_matter(study, change):
    assert edges(CHANGES[change](study())) == TRUTH


@pytest.mark.parametrize("sizes", [(40, 2000, 300, 100), (2000, 40, 40, 300), (60,) * 40], ids=len)
def test_the_sizes_of_the_sites_do_not_matter(study, sizes):
    assert edges(study(sizes)) == TRUTH


def test_a_cause_held_at_one_value(study):
    frame = study()
    move = (2.0 - frame["A"]) * (frame["site"] == "s1")
    held = frame.assign(A=frame["A"].mask(move != 0, 2.0), Y=frame["Y"] + move)
    assert edges(held.assign(C=frame["C"] + 0.9 * move)) == TRUTH


def test_another_hash_seed_prints_the_same(study, tmp_path):
    study().to_csv(tmp_path / "study.csv")
    command = [sys.executable, "-m", "vario_lab", "analyze", "study.csv", "--context", "site"]
    settings = {"PYTHONHASHSEED": "12345", "PYTHONIOENCODING": "utf-8"}
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings)
    here = vl.report(vl.read_contexts(tmp_path / "study.csv", "site"), n_resamples=0)
    assert printed.decode().splitlines() == here.to_text().splitlines()
