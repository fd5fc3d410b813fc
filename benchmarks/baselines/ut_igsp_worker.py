"""Answer pickled requests on standard input with UT-IGSP. Runs in the peer's own environment."""

import pickle
import random
import sys
import time

import causaldag
import numpy as np


def solve(blocks: list[np.ndarray], alpha: float, seed: int) -> tuple[list, list, float]:
    """Give the arrows, the targets of each context but the first, and the CPU seconds."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 - the peer draws on the global generators
    start = time.process_time()
    observed, *others = blocks
    independence = causaldag.MemoizedCI_Tester(
        causaldag.partial_correlation_test,
        causaldag.partial_correlation_suffstat(observed),
        alpha=alpha,
    )
    invariance = causaldag.MemoizedInvarianceTester(
        causaldag.gauss_invariance_test,
        causaldag.gauss_invariance_suffstat(observed, others),
        alpha=alpha,
    )
    unknown = [{"known_interventions": []} for _ in others]
    nodes = set(range(observed.shape[1]))
    dag, targets = causaldag.unknown_target_igsp(unknown, nodes, independence, invariance)
    seconds = time.process_time() - start
    arcs = [(int(cause), int(effect)) for cause, effect in dag.arcs]
    return sorted(arcs), [sorted(map(int, changed)) for changed in targets], seconds


if __name__ == "__main__":
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    while sys.stdin.buffer.peek(1):
        width, buffers, alpha, seed = pickle.load(sys.stdin.buffer)
        blocks = [np.frombuffer(buffer).reshape(-1, width).copy() for buffer in buffers]
        try:
            reply = solve(blocks, alpha, seed)
        except Exception as error:
            reply = repr(error)
        pickle.dump(reply, replies)
        replies.flush()
