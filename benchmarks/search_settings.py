"""Search the settings of boosting and the network, for what they add to a default blend.

python -m benchmarks.search_settings CORPUS EXPERIENCE

It can be stopped at any point, and run again to go on.
"""

import argparse
import time
from pathlib import Path

from benchmarks.rebuild_policy import corpus_sources
from metalearner.experience import Experience
from metalearner.tuning.portfolio import search_settings

BLEND = {
    "kernel", "network", "boosting", "prototypes", "radial_basis", "splines", "logistic", "ridge",
    "extra_trees", "log_kernel", "log_network", "log_boosting",
}  # fmt: skip
RANGES = {
    "network": {
        "width": (24, 160),
        "depth": [1, 2, 3],
        "epochs": (30, 200),
        "rate": (0.002, 0.05),
        "decay_factor": (0.05, 5.0),
        "ramps": [0, 4, 10, 24],
    },
    "boosting": {
        "rate": (0.05, 0.4),
        "leaves_factor": (0.3, 5.0),
        "leaf_rows_factor": (0.15, 4.0),
        "columns_factor": (0.25, 2.0),
        "random_cuts": [None, True, False],
        "penalty": (0.03, 30.0),
    },
}
ROWS = range(200, 2001)
MAX_SECONDS = 0.5  # of the registered learner; a few slow tables would take most of the search


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("experience", type=Path)
    parser.add_argument("--tasks", nargs="+", default=["regression", "classification"])
    parser.add_argument("--learners", nargs="+", default=list(RANGES), choices=list(RANGES))
    parser.add_argument("--trials", type=int, default=24)
    parser.add_argument("--price", type=float, default=0.05)
    parser.add_argument("--journal", type=Path, default=Path("results/settings.journal"))
    options = parser.parse_args()
    sources = list(corpus_sources(options.corpus))
    names = {one.name for one in sources}
    for task in options.tasks:
        episodes = [
            one
            for one in Experience(options.experience).episodes(task)
            if one.size in ROWS and one.environment in names
        ]
        for learner in options.learners:
            quick = [
                one
                for one in episodes
                if learner in one.worked and one.runs[learner].seconds <= MAX_SECONDS
            ]
            found = search_settings(
                learner,
                RANGES[learner],
                quick,
                sources,
                blend=BLEND & {name for one in quick for name in one.worked},
                price=options.price,
                n_trials=options.trials,
                storage=options.journal,
            )
            print(f"\n{learner}, {task}: {len(quick)} of {len(episodes)} episodes")
            print(found.round(4).to_csv(sep="\t"))
            print(f"{time.process_time():.0f} processor seconds so far", flush=True)


if __name__ == "__main__":
    main()
