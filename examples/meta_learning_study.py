"""Record how three learners do on generated environments, and learn when to choose which."""

import tempfile
from dataclasses import replace

import numpy as np

from environments import linear_environment
from metalearner import AdaptiveComparator, Experience, Source, tune_policy
from metalearner.selection import KernelSelector, compare_selectors

LEARNERS = ["take_the_best", "tallying", "naive_bayes"]


def environment(steepness, seed):
    """At 0 all cues count alike. From 1 up, each outweighs all those after it."""
    made = linear_environment(150, non_compensatoriness=steepness, noise=0.05, random_state=seed)
    return replace(made, name=f"steepness {steepness:.2f}")


steepnesses = np.geomspace(0.05, 2, 24)
sources = [Source(environment(one, seed), "comparison") for seed, one in enumerate(steepnesses)]
with tempfile.TemporaryDirectory() as folder:
    experience = Experience(folder)
    experience.record(sources, learners=LEARNERS, sizes=[60], n_jobs=1, progress=False)
    runs = experience.to_frame(meta_features=True)
    policy = tune_policy(experience, n_trials=10, n_jobs=1, progress=False)

losses = runs.pivot(index="environment", columns="learner", values="loss")
features = runs.groupby("environment")[["validity_dispersion", "weight_inequality"]].first()
print("Share of pairs wrong:", losses.iloc[::6].round(2), sep="\n")
print(compare_selectors([KernelSelector()], features, losses).summary()[["regret", "gap_closed"]])

for steepness in (0, 1.5):
    new = environment(steepness, seed=100)
    model = AdaptiveComparator(policy=policy, effort="instant").fit(new.cues, new.criterion)
    print(f"At {new.name}, the tuned policy chooses {model.weights_.idxmax()}.")
