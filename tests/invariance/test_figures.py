import numpy as np
import pytest

import vario_lab as vl

NAMES = ["$x$", "<b>x</b>", "const", "dose (mg)", "p44/42", "β", r"$\y$"]
ROWS = np.random.default_rng(0).normal(size=(2, 100, 7)) * [[[1]], [[3]]]
ROWS[1, :, -1] /= 3
DATA = vl.Contexts.from_arrays({r"$\a$": ROWS[0], 7: ROWS[1]}, NAMES)
FEW = DATA.select(NAMES[:2] + NAMES[-1:])


@pytest.mark.parametrize(
    "run",
    [
        lambda: vl.icp(DATA, NAMES[-1]),
        lambda: vl.icp(FEW, NAMES[-1], predictors=[]),
        lambda: vl.nonlinear_icp(FEW, NAMES[-1]),
        lambda: vl.sequential_icp(FEW[7], NAMES[-1]),
        lambda: vl.hidden_icp(FEW, NAMES[-1]),
    ],
    ids=["icp", "no predictors", "nonlinear", "sequential", "hidden"],
)
def test_names_stay_text(run):
    result = run()
    result.plot().figure.canvas.draw()
    if hasattr(result, "plot_residuals"):
        result.plot_residuals().figure.canvas.draw()
    assert "<b>" not in result._repr_html_()


def test_each_set_stands_on_its_side_of_the_level():
    result = vl.icp(FEW, "$x$")
    _, accepted, _, rejected, _, level, _ = result.plot().lines
    assert len(accepted.get_ydata()) == len(result.accepted)
    assert len(rejected.get_ydata()) == 4 - len(result.accepted) > 0
    assert (rejected.get_ydata() < level.get_ydata()[0]).all()


def test_beyond_32_sets_the_best_are_shown():
    result = vl.icp(DATA, NAMES[-1])
    assert (
        list(result.set_pvalues.best(32).values()) == sorted(result.set_pvalues.values())[:-33:-1]
    )
    assert result.plot().get_title() == "The best 32 of 64 sets"
