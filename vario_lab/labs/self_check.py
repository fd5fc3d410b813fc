"""Self-checks for exercises: they say why a wrong answer is wrong."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..core.partition import Partition
from ..core.results import Result


@dataclass(frozen=True, repr=False)
class Verdict(Result):
    """The outcome of a self-check."""

    correct: bool
    message: str

    def summary(self) -> str:
        """Give the message."""
        return self.message

    def __repr__(self) -> str:
        return self.message


@dataclass(frozen=True, repr=False)
class SelfCheck:
    """Call it with an answer to learn whether that is right, and if not, why.

    Parameters
    ----------
    expected
        A number, text, set, list, dict or `Partition`, or a function that accepts right answers.
    otherwise
        What to tell a student whose wrong answer is none of the `mistakes`.
    mistakes
        Pairs of a likely wrong answer, given like `expected`, and the slip behind it.
    tolerance
        How far a number may be off.

    Examples
    --------
    >>> check = SelfCheck(4, "Square the slope.", [(2, "That is the standard deviation.")])
    >>> check(2)
    Not yet. That is the standard deviation.
    >>> check(4.0)
    Correct.
    """

    expected: Any
    otherwise: str
    mistakes: Iterable[tuple[Any, str]] = ()
    tolerance: float = 0.01

    def __call__(self, answer: Any) -> Verdict:
        """Judge an answer. None, anywhere in it, stands for "not answered"."""
        if _is_open(answer):
            return Verdict(False, "Not answered yet: replace None with your answer.")
        if self._matches(answer, self.expected):
            return Verdict(True, "Correct.")
        slips = (why for wrong, why in self.mistakes if self._matches(answer, wrong))
        return Verdict(False, f"Not yet. {next(slips, self.otherwise)}")

    def _matches(self, answer: Any, expected: Any) -> bool:
        try:
            return bool(self._compare(answer, expected))
        except (AttributeError, LookupError, TypeError, ValueError):  # an answer of another kind
            return False

    def _compare(self, answer: Any, expected: Any) -> Any:
        if callable(expected):
            return expected(answer)
        if isinstance(expected, str):
            return answer.strip().casefold() == expected.casefold()
        if isinstance(expected, bool | np.bool_):
            return answer == expected
        if isinstance(expected, Real):
            return abs(answer - expected) <= self.tolerance
        if isinstance(expected, Partition):
            return Partition(answer) == expected
        if isinstance(expected, set | frozenset):
            return ({answer} if isinstance(answer, str) else set(answer)) == expected
        if isinstance(expected, Mapping | pd.Series):
            given, wanted = dict(answer), dict(expected)
            return given.keys() == wanted.keys() and all(
                self._matches(given[key], wanted[key]) for key in wanted
            )
        return all(self._matches(*pair) for pair in zip(answer, expected, strict=True))


def _is_open(answer: Any) -> bool:
    if isinstance(answer, Mapping):
        answer = list(answer.values())
    return answer is None or (isinstance(answer, list | tuple) and any(map(_is_open, answer)))
