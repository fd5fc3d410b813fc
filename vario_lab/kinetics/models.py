"""The candidate rate laws: sets of terms, where a term is a product of species."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain, combinations
from math import comb

import numpy as np

from ..core.names import Name, known_names

Term = tuple[int, ...]  # the positions of the species that are multiplied
MAX_MODELS = 5_000_000
NO_TERM = -1  # fills the row of a model that is shorter than the others


def all_models(
    n_species: int, size: int, interactions: bool, squares: bool
) -> tuple[list[Term], np.ndarray]:
    """List the terms, and every set of `size` of them as a row of their positions.

    >>> terms, models = all_models(2, 2, interactions=True, squares=False)
    >>> terms, models.tolist()
    ([(0,), (1,), (0, 1)], [[0, 1], [0, 2], [1, 2]])
    """
    n_terms = n_species + interactions * comb(n_species, 2) + squares * n_species
    n_models = comb(n_terms, size)
    if not n_models:
        raise ValueError(
            f"A model holds n_terms + 1 = {size} terms, but the species give only {n_terms}. "
            "Lower n_terms, or add species or interactions."
        )
    if n_models > MAX_MODELS:
        raise ValueError(
            f"{n_terms:,} terms give {n_models:,} models, and the limit is {MAX_MODELS:,}. Lower "
            "n_terms, name fewer species in variables=, or list the candidates in models=."
        )
    terms: list[Term] = [(j,) for j in range(n_species)]
    terms += combinations(range(n_species), 2) if interactions else []
    terms += [(j, j) for j in range(n_species)] if squares else []
    rows = chain.from_iterable(combinations(range(n_terms), size))
    return terms, np.fromiter(rows, np.int32, n_models * size).reshape(n_models, size)


def listed_models(
    models: Iterable[Iterable[Name]], species: Sequence[Name]
) -> tuple[list[Term], np.ndarray]:
    """Read a user's models into the form of `all_models`.

    >>> terms, models = listed_models([["A*B", "B"], ["B"]], ["A", "B"])
    >>> terms, models.tolist()
    ([(1,), (0, 1)], [[0, -1], [0, 1]])
    """
    parsed = [{_read_term(term, species) for term in as_terms(model)} for model in models]
    if not parsed or not all(parsed):
        raise ValueError('Give models of one or more terms, as in [["A*B", "Y"], ["A"]].')
    terms = sorted(set().union(*parsed), key=lambda term: (len(term), term))
    position, size = {term: q for q, term in enumerate(terms)}, max(map(len, parsed))
    rows = sorted({tuple(sorted(position[term] for term in model)) for model in parsed})
    return terms, np.array([row + (NO_TERM,) * (size - len(row)) for row in rows])


def as_terms(model: Name | Iterable[Name]) -> list[Name]:
    """List a model's terms. A model of one term may be given without a list around it."""
    return list(model) if isinstance(model, Iterable) and not isinstance(model, str) else [model]


def term_name(term: Term, species: Sequence[Name]) -> Name:
    """Name a term: "A" or "A*B"."""
    return species[term[0]] if len(term) == 1 else "*".join(str(species[j]) for j in term)


def _read_term(term: Name, species: Sequence[Name]) -> Term:
    spelt = {str(name): position for position, name in enumerate(species)}
    factors = [str(term)] if str(term) in spelt else [f.strip() for f in str(term).split("*")]
    known_names(dict.fromkeys(factors), spelt, "species")
    return tuple(sorted(spelt[factor] for factor in factors))
