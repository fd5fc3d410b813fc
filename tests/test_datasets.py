from importlib import resources

import networkx as nx
import numpy as np
import pytest

from vario_lab import datasets


def test_sachs_has_the_published_conditions():
    raw = datasets.sachs(log=False, all_conditions=True)
    assert raw.counts.tolist() == [853, 902, 911, 723, 810, 799, 848, 913, 707]
    assert [rows[0, 0] for rows in raw.rows] == [
        26.4,
        36.5,
        14.6,
        176,
        39.2,
        2436,
        14.6,
        23.5,
        24.1,
    ]
    np.testing.assert_allclose(datasets.sachs()["pma"], np.log(raw["pma"]))


@pytest.mark.parametrize(
    ("name", "n_edges"), [("consensus", 18), ("bnlearn", 17), ("extended", 20)]
)
def test_the_networks_join_the_measured_molecules(name, n_edges):
    network = datasets.sachs_network(name)
    assert len(network.edges) == n_edges
    assert set(network) == set(datasets.sachs().variables) == set(datasets.SACHS_POSITIONS)
    assert nx.is_directed_acyclic_graph(network)


@pytest.mark.parametrize("convention", ["nominal", "mechanism"])
def test_the_targets_name_conditions_and_molecules(convention):
    data, targets = datasets.sachs(all_conditions=True), datasets.sachs_targets(convention)
    assert set(targets) == set(data.contexts)
    assert {name for names in targets.values() for name in names} < set(data.variables)


def test_every_file_has_its_credit():
    folder = resources.files("vario_lab.data")
    credits = folder.joinpath("README.md").read_text(encoding="utf-8")
    files = [file.name for file in folder.iterdir() if file.name.endswith(".csv")]
    assert [name for name in files if name not in credits] == []


def test_an_unknown_network_is_refused():
    with pytest.raises(ValueError, match="'consensus', 'bnlearn', 'extended'"):
        datasets.sachs_network("truth")
