import pytest
from hypothesis import given, strategies as st

from vario_lab import Partition, all_partitions

CONTEXTS = "abcdef"
labellings = st.lists(st.integers(0, 3), min_size=6, max_size=6)


def pairs(partition):
    return {(one, other) for group in partition for one in group for other in group}


@pytest.mark.parametrize(("size", "bell"), [(1, 1), (3, 5), (5, 52), (8, 4140)])
def test_there_are_as_many_distinct_partitions_as_the_bell_number(size, bell):
    partitions = all_partitions(range(size))
    assert len(partitions) == len(set(partitions)) == bell


@given(labellings, st.permutations(range(6)))
def test_the_order_of_contexts_does_not_matter(labels, order):
    shuffled = Partition.from_labels([CONTEXTS[i] for i in order], [labels[i] for i in order])
    assert shuffled == Partition.from_labels(CONTEXTS, labels)


@given(labellings, labellings)
def test_union_and_refinement_agree_with_their_definitions_on_pairs(first, second):
    one, other = (Partition.from_labels(CONTEXTS, labels) for labels in (first, second))
    assert pairs(one & other) == pairs(one) & pairs(other)
    assert one.refines(other) == (pairs(one) <= pairs(other))


def test_intervened_contexts_lie_outside_the_reference_group():
    partition = Partition([["c10", "c2"], ["c1"]])
    assert partition.intervened() == ("c1",)
    assert partition.intervened("c1") == ("c2", "c10")


def test_bad_groups_and_names_are_refused():
    with pytest.raises(ValueError, match="'a' appears twice"):
        Partition([["a", "b"], ["a"]])
    with pytest.raises(ValueError, match="Did you mean 'Oslo'"):
        Partition([["Oslo"], ["Rome"]]).intervened("oslo")
    with pytest.raises(ValueError, match="from_labels"):
        Partition([0, 0, 1])
    with pytest.raises(ValueError, match="limit is 11"):
        all_partitions(range(12))
