"""The gap that each selector closes on ASlib scenarios, on their own folds, and its CPU time."""

import argparse
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from environments import read_aslib
from metalearner import selection

SELECTORS = {
    "tuned": selection.TunedSelector(),
    "blend": selection.BlendSelector(),
    "kernel": selection.KernelSelector(),
    "neighbours": selection.NeighbourSelector(),
    "forest": selection.ForestSelector(),
    "regression": selection.RegressionSelector(),
    "pairwise": selection.PairwiseSelector(),
    "best of two": selection.PortfolioSelector(),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", type=Path, nargs="+")
    parser.add_argument("--selectors", nargs="+", choices=SELECTORS, default=SELECTORS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--families", help="a pattern that finds the family in an instance's name")
    args = parser.parse_args()
    for scenario in map(read_aslib, args.scenarios):
        names = scenario.features.index
        groups = names.str.extract(f"({args.families})")[0].to_numpy() if args.families else None
        print(f"{scenario.name}, {len(set(names if groups is None else groups))} groups")
        for name in args.selectors:
            start, tries = time.process_time(), 2 if name == "best of two" else 1
            found = selection.compare_selectors(
                SELECTORS[name], scenario, groups=groups, seeds=range(args.seeds), tries=tries
            )
            seconds = (time.process_time() - start) / args.seeds / found.frame["fold"].nunique()
            row = found.summary().iloc[0]
            print(
                f"  {name:12} gap closed {row.gap_closed:6.3f} ({row.gap_closed_low:.2f} to "
                f"{row.gap_closed_high:.2f}), loss {row.loss:.5g}, {seconds:.3f} s a fold",
                flush=True,
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
