from types import SimpleNamespace

import vario_lab as vl

SIM = vl.simulate("single-shift", n_rows=20)


def test_the_truth_scores_one_everywhere():
    scores = vl.score_estimate(vl.Estimate(SIM.graph, SIM.partitions), SIM)
    assert scores.pop("chance") == 0.5
    assert scores == dict.fromkeys(
        ["f1", "precision", "recall", "partition_accuracy", "target_f1"], 1
    )


def test_targets_are_the_changes_from_the_first_context():
    """One variable is shifted in the first context itself, and so differs in the other four."""
    others = SIM.data.contexts[1:]
    changes = {v: others if hit == ("c1",) else hit for v, hit in SIM.intervened.items()}
    scores = vl.score_estimate(vl.Estimate(SIM.graph, intervened=changes), SIM)
    assert scores["target_f1"] == 1
    assert "partition_accuracy" not in scores


def test_each_target_joins_results_or_plain_lists_of_parents():
    def parents(data, target, graph):
        return list(graph.predecessors(target))

    def result(data, target):
        found = parents(data, target, SIM.graph)
        return SimpleNamespace(parents=found, partition=SIM.partitions[target])

    plain, full = vl.each_target(parents, graph=SIM.graph), vl.each_target(result)
    assert set(plain(SIM.data).graph.edges) == set(full(SIM.data).graph.edges) == SIM.graph.edges
    assert (plain(SIM.data).partitions, full(SIM.data).partitions) == (None, SIM.partitions)
