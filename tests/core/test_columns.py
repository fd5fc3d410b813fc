import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from vario_lab import Contexts
from vario_lab.core import columns

SHAPES = [(4, 300), (40, 10), (3, 30)]  # contexts, and rows in each


def digits(values, count):
    return np.array([float(f"{value:.{count}g}") for value in values])


def contexts_of(shape, make):
    """Columns A, B and S from three noises, beside W, which goes with A, and an unrelated Z."""
    a, b, noise, w, z = np.random.default_rng(1).normal(size=(5, shape[0] * shape[1]))
    frame = pd.DataFrame(dict(zip("ABS", make(a, b, noise), strict=True)))
    frame = frame.assign(W=a + w, Z=z.round(2), context=np.repeat(range(shape[0]), shape[1]))
    return Contexts.from_frame(frame)


SUMS = {
    "exact": lambda a, b, _: (a, b, a + b),
    "only the sum rounded": lambda a, b, _: (a, b, (a + b).round(2)),
    "all rounded": lambda a, b, _: np.round([a, b, a + b], 2),
    "six decimals": lambda a, b, _: np.round([a, b, a + b], 6),
    "whole numbers": lambda a, b, _: np.round([20 * a, 20 * b, 20 * (a + b)]),
    "rounded twice": lambda a, b, _: (a.round(3), b.round(2), (a.round(3) + b.round(2)).round(1)),
    "significant digits": lambda a, b, _: [digits(v, 4) for v in (a, b, a + b)],
    "single precision": lambda a, b, _: np.round([a, b, a + b], 2).astype("float32"),
    "other units": lambda a, b, _: np.round([a, b, a + b], 2) * [[1e9], [1], [1e-9]],
    "an offset": lambda a, b, _: np.round([a, b, a + b], 2) + 1e9,
    "a small part": lambda a, b, _: np.round([100 * a, b, 100 * a + b], 2),
}
HONEST = {
    "a precise instrument": lambda a, b, noise: (a, b, a + b + 1e-3 * noise),
    "noise of two steps": lambda a, b, noise: np.round([a, b, a + b + 0.02 * noise], 2),
    "noise of one step": lambda a, b, noise: np.round([a, b, a + b + 0.1 * noise], 1),
    "exact doses, less noise": lambda a, b, noise: (
        (6 * a).round(),
        b,
        (6 * a).round() + noise / 9,
    ),
    "exact doses, more noise": lambda a, b, noise: (
        (6 * a).round(),
        b,
        (6 * a).round() + noise / 2,
    ),
    "ratings that mostly agree": lambda a, b, noise: (a.round(), b, a.round() + (noise > 1.8)),
    "a flag with a large effect": lambda a, b, noise: (a > 0, b, 20 * (a > 0) + noise),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("case", SUMS)
def test_a_sum_up_to_rounding_is_refused_and_only_its_columns_are_named(case, shape):
    with pytest.raises(ValueError, match=r"collinear.*variables=") as error:
        contexts_of(shape, SUMS[case])
    assert re.findall("'(.)'", str(error.value)) == ["A", "B", "S"]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("case", HONEST)
def test_a_close_but_honest_relation_passes(case, shape):
    assert contexts_of(shape, HONEST[case]).counts.sum() == shape[0] * shape[1]


def test_normal_noise_as_large_as_a_rounding_error_is_told_by_its_tails():
    def make(a, b, noise):
        return (9 * a).round(), b, (9 * a).round() + noise / np.sqrt(12)

    assert len(contexts_of((4, 300), make).variables) == 5


@pytest.mark.parametrize(
    "copy", [lambda a: a, lambda a: -3e7 * a, lambda a: (1.8 * a + 32).round(1)]
)
def test_a_copy_or_a_multiple_is_refused(copy):
    with pytest.raises(ValueError, match="columns 'A', 'S' are collinear"):
        contexts_of((4, 300), lambda a, b, _: (8 * a, b, copy(8 * a)))


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([0.1] * 6, "'X' is constant"),
        ([0.1 + 0.2, 0.3] * 3, "'X' is constant"),
        ([1, 2, 3, 4, 5, np.nan], r"Missing.*'X' \(1\)"),
        ([1, 2, 3, 4, 5, -np.inf], "infinite.*'X'"),
        ([1, 2, 3, 4, 5, 1e200], "'X' is too large"),
        ([1, 2, "three", 4, 5, 6], "'X' holds 'three' in row 2"),
        (list("123456"), "Not numeric.*'X'"),
        (pd.Categorical([1, 2, 3] * 2), "Not numeric.*'X'"),
        (pd.date_range("2024", periods=6), "Not numeric.*'X'"),
        (pd.to_timedelta(range(6), "s"), "Not numeric.*'X'"),
        ([1j] * 6, "Not numeric.*'X'"),
        (pd.array([None] * 6, "string"), "Missing.*'X'"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_bad_column_is_named(column, message):
    with pytest.raises(ValueError, match=message):
        columns.checked_columns(pd.DataFrame({"X": column, "Y": [3, 1, 4, 1, 5, 9]}), "XY")


@pytest.mark.parametrize("kind", ["Int64", "Float32", "UInt8", "boolean", object, Decimal])
def test_every_kind_of_number_becomes_a_float(kind):
    cells = pd.Series([Decimal(1), Decimal(0), None]) if kind is Decimal else [1, 0, None]
    frame = pd.DataFrame({"X": cells if kind is Decimal else pd.Series(cells, dtype=kind)})
    np.testing.assert_array_equal(columns.as_numbers(frame, ["X"]).ravel(), [1, 0, np.nan])
