"""The warfarin study on the real patients, over several logs. It needs the extra "warfarin"."""

import numpy as np
import pandas as pd

import vario_lab as vl


def main() -> None:
    """Print the reward in the left-out environments: their mean, and the worst of them."""
    cohort = vl.load_warfarin()
    print(f"{len(cohort):,} patients")
    for proxy, n_logs in [(True, 20), (False, 3)]:
        studies = [vl.warfarin_study(cohort, proxy=proxy, seed=seed) for seed in range(n_logs)]
        print(f"\nproxy={proxy}, {n_logs} logs")
        for name, how in [("mean", "mean"), ("worst", "min")]:
            table = pd.DataFrame([study.agg(how) for study in studies])
            cells = [f"{kind} {v.mean():.2f} ± {v.sem():.2f}" for kind, v in table.items()]
            wins = np.sum(table["invariant"] > table["predictive"])
            print(f"{name}: {', '.join(cells)}; invariant beats predictive in {wins}")


if __name__ == "__main__":
    main()
