"""Every comparator's accuracy on a folder of environments, averaged over training sizes.

python -m benchmarks.comparators FOLDER [--partitions 30]

On an environment that the shipped policy learned from, the adaptive comparators use a policy that
was learned again without its family.
"""

import argparse

import numpy as np
import pandas as pd

import environments
import toolbox
from metalearner import AdaptiveComparator
from metalearner.studies.contestants import hold_out
from toolbox.comparison import read_objects

SIZES = (5, 10, 20, 40, 80)
LEAST_TESTED = 5


def accuracies(environment, models, partitions):
    objects, rng = read_objects(environment.cues, environment.criterion), np.random.default_rng(0)
    models = {name: hold_out(model, environment.name)[0] for name, model in models.items()}
    for size in (size for size in SIZES if size <= len(objects) - LEAST_TESTED):
        for _ in range(partitions):
            train, test = map(objects.take, np.split(rng.permutation(len(objects)), [size]))
            if train.has_pairs and test.has_pairs:
                scores = {n: m.fit_objects(train).score_objects(test) for n, m in models.items()}
                yield {"environment": environment.name, "size": size, **scores}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--partitions", type=int, default=30)
    options = parser.parse_args()
    models = {
        name: toolbox.make(name, "comparison") for name in toolbox.learners("comparison").index
    }
    models["adaptive, select"] = AdaptiveComparator(strategy="select", n_jobs=1)
    models["adaptive"] = AdaptiveComparator(n_jobs=1)
    found = environments.load_folder(options.folder).values()
    rows = [row for one in found for row in accuracies(one, models, options.partitions)]
    cells = 100 * pd.DataFrame(rows).groupby(["environment", "size"]).mean()
    means = cells.groupby("environment").mean()
    gaps = means.rsub(means["adaptive"], axis=0)
    table = cells.groupby("size").mean().T
    table["mean"], table["adaptive's lead"], table["+/-"] = means.mean(), gaps.mean(), gaps.sem()
    print(table.sort_values("mean", ascending=False).round(2).to_string())


if __name__ == "__main__":
    main()
