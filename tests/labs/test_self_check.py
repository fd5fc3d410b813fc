import numpy as np
import pandas as pd
import pytest

from vario_lab import Partition, SelfCheck


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (0.5, np.float32(0.505), 0.52),
        (0.5, 0.5, np.array([0.5, 0.5])),
        (0.5, 0.5, float("nan")),
        ("Rome", " rome", 3),
        (True, np.True_, "True"),
        ({"X1"}, "X1", {"X1", "X2"}),
        (set(), (), ["X"]),
        ([1, 2], np.array([1.0, 2.0]), [1, 2, 3]),
        ({"a": 1}, pd.Series({"a": 1}), {"a": 1, "b": 2}),
        (Partition([["a", "b"], ["c"]]), [{"c"}, {"b", "a"}], [["a"], ["a", "b"]]),
        (lambda answer: answer > 3, 4, "four"),
    ],
)
def test_answers_are_compared_by_meaning(expected, right, wrong):
    check = SelfCheck(expected, "Try again.")
    assert check(right).correct
    assert check(wrong).message == "Not yet. Try again."


@pytest.mark.parametrize("answer", [None, [1, None], {"a": None}])
def test_an_open_answer_is_not_called_wrong(answer):
    assert SelfCheck(1, "Try again.")(answer).message.startswith("Not answered")
