"""Every stored value of ivmodels; reference/README.md gives their origin."""

import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

import vario_lab as vl

FOLDER = Path(__file__).parent / "reference"
CASES = json.loads((FOLDER / "ivmodels.json").read_text())
WORDS = {"under_identified": "under-identified", "rejected_at_kappa_max": "model is rejected"}


@cache
def inputs(file):
    frame = pd.read_csv(FOLDER / file)
    return frame, "y", [name for name in frame if name[0] in "ac"]


def close(expected):
    return pytest.approx(expected, abs=1e-8, rel=1e-7)


@pytest.mark.parametrize("case", CASES, ids="{0[file]}-{0[function]}-{0[setting]}".format)
def test_fits_and_tests_equal_those_of_ivmodels(case):
    estimate, given = getattr(vl, case["function"]), inputs(case["file"])
    if "error" in case:
        with pytest.raises(ValueError, match=WORDS[case["error"]]):
            estimate(*given, case["setting"])
        return
    fit = estimate(*given, case["setting"])
    test = vl.anderson_rubin(*given, fit)

    assert fit.kappa == close(case["kappa"])
    assert fit.params.tolist() == close([case["intercept"], *case["coefficients"]])
    assert [fit.statistic, test.statistic] == close([case["pulse_statistic"], case["ar_statistic"]])
    pvalues = [case["pulse_p"], case["ar_p_f"], case["ar_p_chi2"]]
    assert [fit.pvalue, test.pvalue, test.pvalue_chi2] == pytest.approx(pvalues, abs=1e-8)


@pytest.mark.parametrize("coding", ["one-hot", "one left out", "categorical", "Contexts"])
def test_every_coding_of_contexts_gives_the_reference(coding):
    frame = inputs("context_anchor.csv")[0]
    dummies = pd.get_dummies(frame["context"], drop_first=coding == "one left out")
    given = frame.drop(columns="context").join(dummies), "y", list(dummies)
    if coding == "categorical":
        codes = pd.Categorical(pd.factorize(frame["context"])[0], categories=range(9))
        given = frame.assign(context=codes), "y", "context"
    elif coding == "Contexts":
        given = vl.Contexts.from_frame(frame), "y", None
    for case in CASES:
        if case["file"] == "context_anchor.csv":
            fit = getattr(vl, case["function"])(*given, case["setting"])
            assert fit.params.tolist() == close([case["intercept"], *case["coefficients"]])
            assert fit.statistic == close(case["pulse_statistic"])
