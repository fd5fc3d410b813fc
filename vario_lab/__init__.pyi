from . import datasets
from .core.contexts import Contexts
from .core.ols import fit_contexts
from .core.partition import Partition, all_partitions
from .core.reading import read_contexts
from .discovery.graph import find_graph
from .discovery.stability import bootstrap
from .invariance.hidden import hidden_icp
from .invariance.linear import icp
from .invariance.nonlinear import nonlinear_icp
from .invariance.sequential import sequential_icp
from .kinetics.ranking import causal_kinetix
from .labs.controls import choice, several, slider, toggle
from .labs.explorer import explore
from .labs.own_data import own_data_form
from .labs.self_check import SelfCheck
from .mechanisms.grouping import find_partition
from .mechanisms.local import vario
from .mechanisms.network import vario_g
from .mechanisms.parents import find_parents
from .mechanisms.scores import elbow_score, mdl_score
from .plots.contexts import plot_coefficients, plot_fits, scatter_contexts
from .plots.network import plot_network
from .plots.partitions import plot_partitions
from .plots.style import COLORS, MARKERS, STYLE, look
from .policy.invariance import off_policy_test
from .policy.iwpc import load_warfarin
from .policy.learning import invariant_policy, learn_policy
from .policy.shift import shifted_test
from .policy.warfarin import warfarin_log, warfarin_study
from .prediction.anchor import anchor_path, anchor_regression, choose_gamma
from .prediction.instruments import anderson_rubin, k_class, pulse
from .prediction.pooling import invariant_regression, left_out_errors, pooled_regression
from .reporting.analysis import report
from .reporting.description import describe
from .simulation.bandit import simulate_bandit
from .simulation.reactions import MAILLARD, ReactionNetwork, measure_curves, simulate_maillard
from .simulation.scm import LinearSCM
from .simulation.settings import simulate
from .simulation.warfarin import simulate_warfarin
from .studies.estimates import Estimate, each_target, score_estimate
from .studies.metrics import (
    chance_f1,
    chance_partition,
    edge_scores,
    partition_accuracy,
    set_scores,
    target_scores,
)
from .studies.runner import run_study
from .studies.summaries import accuracy_by_confidence, summarise
