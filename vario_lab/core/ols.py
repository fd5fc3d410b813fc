"""The least-squares fits that users see: statsmodels results."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .columns import centre
from .contexts import Contexts, as_contexts
from .names import Name, known_names

if TYPE_CHECKING:
    from statsmodels.regression.linear_model import RegressionResultsWrapper as Fit


def covariates_of(data: Contexts, target: Name, covariates: Iterable[Name] | None) -> list[Name]:
    """Check a target and its covariates, which are all other variables if None."""
    data.positions([target])
    if covariates is None:
        return [name for name in data.variables if name != target]
    names = known_names(covariates, data.variables, "variable")
    if target in names:
        raise ValueError(f"The target '{target}' cannot explain itself. Take it out of the list.")
    return names


def fit_ols(frame: pd.DataFrame, target: Name, covariates: Iterable[Name]) -> Fit:
    """Regress the target on a constant and the covariates.

    The system is solved on standardised columns and mapped back: on raw columns, statsmodels
    would take a large offset or an extreme unit for a loss of rank. A covariate that is constant
    gets the slope 0.

    >>> frame = pd.DataFrame({"X": [0.0, 1.0, 2.0], "Y": [1.0, 3.0, 5.0]})
    >>> fit_ols(frame, "Y", ["X"]).params.round(6).to_dict()
    {'const': 1.0, 'X': 2.0}
    """
    from statsmodels.regression import linear_model

    names = list(covariates)
    values = frame[[*names, target]].to_numpy(dtype=float)
    means, centred = centre(values)
    lengths = np.linalg.norm(centred[:, :-1], axis=0)
    lengths[lengths == 0] = np.inf
    scaled = centred[:, :-1] / lengths
    slope_map = np.linalg.pinv(scaled, rtol=1e-10) / lengths[:, None]
    slopes = slope_map @ centred[:, -1]

    design = pd.DataFrame(
        np.c_[np.ones(len(frame)), values[:, :-1]], frame.index, ["const", *names]
    )
    model = linear_model.OLS(
        pd.Series(values[:, -1], frame.index, name=target), design, hasconst=True
    )
    model.rank = 1 + round(np.sum(slope_map.T * centred[:, :-1]))  # the trace of the projection
    model.pinv_wexog = np.vstack([1 / len(frame) - means[:-1] @ slope_map, slope_map])
    params = np.r_[means[-1] - means[:-1] @ slopes, slopes]
    fit = linear_model.OLSResults(model, params, model.pinv_wexog @ model.pinv_wexog.T)
    return linear_model.RegressionResultsWrapper(fit)


def fit_contexts(
    data: Contexts, target: Name, covariates: Iterable[Name] | None = None
) -> dict[Name, Fit]:
    """Regress the target on a constant and the covariates, separately in each context.

    Returns
    -------
    dict
        A statsmodels OLS result for each context.
    """
    as_contexts(data)
    names = covariates_of(data, target, covariates)
    return {context: fit_ols(data[context], target, names) for context in data.contexts}
