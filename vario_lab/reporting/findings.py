"""The plain sentences with which a report opens."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import and_
from typing import TYPE_CHECKING, Any

from ..core.names import Name, in_order
from ..core.partition import Partition
from ..discovery.stability import STABLE

if TYPE_CHECKING:
    import pandas as pd

    from ..discovery.graph import GraphResult
    from .analysis import Report

MAX_NAMED = 12  # names in one sentence
MAX_CHANGES, MAX_GROUPS = 5, 3  # variables whose changes are spelt out, and groups of each


def state_findings(report: Report) -> dict[str, list[str]]:
    """Answer the analyst's questions, leaving out those that the report does not ask."""
    network, answers = report.network, {}
    if report.target is not None:
        answers[f"What drives {report.target}?"] = _drivers(report)
    if network is None:
        answers["What causes what?"] = iter([f"No graph: {report.problems['network']}"])
    else:
        answers["What causes what?"] = _edges(network, _shaky_arrows(report))
        answers["Which contexts can be pooled?"] = _pooling(network, report.target)
        answers["What changed?"] = _changes(network, report.changes, report.target)
    answers["How far can this be trusted?"] = _trust(report)
    return {question: lines for question, found in answers.items() if (lines := list(found))}


def words(names: Iterable[Name]) -> str:
    """List names as in a sentence.

    >>> words("abc"), words("a")
    ('a, b and c', 'a')
    """
    texts = [str(name) for name in names]
    if len(texts) > MAX_NAMED + 1:
        texts[MAX_NAMED:] = [f"{len(texts) - MAX_NAMED} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def _drivers(report: Report) -> Iterator[str]:
    target, effects = report.target, []
    if report.network:
        edges = report.network.graph.edges(data="decided")
        causes = in_order(x for x, y, decided in edges if decided and y == target)
        effects = [y for x, y, decided in edges if decided and x == target]
        open_ = in_order(
            x if y == target else y for x, y, decided in edges if not decided and target in (x, y)
        )
        if causes:
            shaky = [x for x in causes if f"{x} → {target}" in _shaky_arrows(report)]
            doubt = f" The arrow from {words(shaky)} is shaky." * bool(shaky)
            yield f"In the graph, {target} is driven directly by {words(causes)}.{doubt}"
        else:
            yield f"The graph has no decided arrow into {target}."
        if open_:
            yield f"It is linked to {words(open_)}, in a direction that the data cannot tell."
    if found := report.parents:
        unsure = [name for name in found.parents if name not in found.decided]
        doubt = f", but cannot tell the direction for {words(unsure)}" * bool(unsure)
        choice = words(found.parents) or "no variable"
        yield f"A search for the causes of {target} alone picks {choice}{doubt}."
        if disputed := [name for name in found.parents if name in effects]:
            yield f"The graph has {words(disputed)} as an effect, so that question is open."
    if (tests := report.icp) and tests.rejected:
        yield (
            f"ICP, the cautious test, cannot tell: no regression of {target} holds everywhere. "
            "Its mechanism changes, is curved, or has a hidden cause."
        )
    elif tests and tests.parents:
        yield f"ICP, the cautious test, finds {words(tests.parents)} at level {tests.alpha:g}."
    elif tests:
        yield "ICP, the cautious test, cannot tell: it finds no evidence for any single cause."


def _shaky_arrows(report: Report) -> list[str]:
    """List the graph's arrows that too few resamples decide in the same way."""
    if report.stability is None:
        return []
    table = report.tables["stability"]
    return table.loc[table["decided"] & (table["left to right"] < STABLE), "edge"].tolist()


def _edges(network: GraphResult, shaky: list[str]) -> Iterator[str]:
    table = network.edges
    arrows, lines = (table.loc[table["decided"] == kind, "edge"] for kind in (True, False))
    if firm := [arrow for arrow in arrows if arrow not in shaky]:
        yield f"The data decide the direction of {words(firm)}."
    if shaky:
        yield f"The data favour {words(shaky)}, but many resamples do not confirm that."
    if len(lines):
        yield f"These data cannot tell the direction of {words(lines)}."
    if table.empty:
        yield "The search finds no link between any two variables."


def _pooling(network: GraphResult, target: Name | None) -> Iterator[str]:
    if target is not None:
        causes = words(in_order(network.graph.predecessors(target)))
        given = f" from {causes}" * bool(causes)
        yield f"To model {target}{given}, {_groups(network.partitions[target])}."
    yield f"To model all variables at once, {_groups(reduce(and_, network.partitions.values()))}."
    if steady := [name for name, groups in network.partitions.items() if len(groups) == 1]:
        yield f"No change is seen in the mechanism of {words(steady)}."
    if network.dispersion > 1:
        yield (
            f"Pooled contexts are alike, not equal: they may differ {network.dispersion:g} times "
            "as much, in variance, as sampling explains."
        )


def _groups(partition: Partition) -> str:
    shared = sorted((group for group in partition if len(group) > 1), key=len, reverse=True)
    alone = [group[0] for group in partition if len(group) == 1]
    if len(partition) == 1:
        return "all contexts can be pooled"
    if not shared:
        return "no two contexts can be pooled"
    pools = ", and separately ".join(map(words, shared[:MAX_GROUPS]))
    more = f" (the map shows {len(shared) - MAX_GROUPS} more groups)" * (len(shared) > MAX_GROUPS)
    return f"pool {pools}{more}" + f"; keep {words(alone)} apart" * bool(alone)


def _changes(
    network: GraphResult, changes: pd.DataFrame | None, target: Name | None
) -> Iterator[str]:
    changing = {name: groups for name, groups in network.partitions.items() if len(groups) > 1}
    names = sorted(changing, key=lambda name: name != target)
    for name in names[:MAX_CHANGES]:
        partition = changing[name]
        usual, *others = sorted(partition, key=len, reverse=True)
        if changes is None or len(others) > MAX_GROUPS:
            yield f"{name}: its mechanism takes {len(partition)} forms."
            continue
        own = changes[[variable == name for variable in changes["variable"]]]
        clauses = []
        for group, (_, terms) in zip(others, own.groupby("group"), strict=True):
            sizes = [_size(term) for term in terms[terms["differs"]].to_dict("records")]
            clauses.append(f"in {words(group)} {words(sizes) or 'no single term stands out'}")
        against = words(usual) if len(usual) <= 4 else f"its largest group of {len(usual)}"
        yield f"{name}, against {against}: {'; '.join(clauses)}."
    if names[MAX_CHANGES:]:
        yield f"There are changes in {words(names[MAX_CHANGES:])} too."


def _size(term: dict[Any, Any]) -> str:
    if term["term"] == "intercept":
        direction = "higher" if term["change"] > 0 else "lower"
        return f"the level is {_number(abs(term['change']))} {direction}"
    sizes = _number(term["in this group"]), _number(term["in group A"])
    return "the {} is {} instead of {}".format(term["term"], *sizes)


def _number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def _trust(report: Report) -> Iterator[str]:
    if report.stability:
        edges = report.tables["stability"].query("`in graph`")
        groups = report.tables["partition_stability"]
        shaky = {
            "the link": edges.loc[edges["joined"] < STABLE, "edge"],
            "the direction of": _shaky_arrows(report),
            "the groups of": groups.index[groups["share"] < STABLE],
        }
        often = f"{STABLE:.0%} of {len(report.stability.runs)} bootstrap resamples"
        if doubts := [f"{kind} {words(names)}" for kind, names in shaky.items() if len(names)]:
            yield f"Shaky, as they recur in under {often}: {'; '.join(doubts)}."
        else:
            yield f"Every edge, arrow and group recurs in at least {often}."
    if report.errors and report.errors.table["worst"].notna().any():
        worst = report.errors.table["worst"]
        spread = report.data.standardised()[2][report.data.positions([report.target])[0]]
        yield (
            f"Predicting {report.target} in a context that it has not seen, the safest method "
            f"({worst.idxmin()}) is off by {_number(worst.min() ** 0.5)} at worst (root mean "
            f"square). The standard deviation of {report.target} is {_number(spread)}"
            + (": do not rely on a prediction elsewhere." if worst.min() > spread**2 else ".")
        )
    if report.checks:
        yield report.checks.summary()
    for part, reason in report.problems.items():
        if part in PARTS:
            yield f"There is no answer from {PARTS[part]}. {reason}"
    yield "All of this assumes no hidden common causes and no feedback, which no check can confirm."


PARTS = {
    "changes": "the comparison of groups",
    "checks": "the checks",
    "stability": "the bootstrap",
    "parents": "the search for parents",
    "icp": "ICP",
    "errors": "the left-out prediction",
}
