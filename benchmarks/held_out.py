"""The tuned policy against simpler ways of choosing, on families that it did not learn from.

python -m benchmarks.held_out [EXPERIENCE] [--policy FILE]
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from metalearner import Experience, Policy
from metalearner.experience.replay import conclude, replay
from metalearner.policy import Advice
from metalearner.policy.policy import BASE_SECONDS, allowance
from metalearner.selection import SingleBestSelector
from metalearner.studies.intervals import clustered_error
from metalearner.tuning.held_out import Lessons, family_folds, regret_and_time, replay_all
from metalearner.tuning.known import regrets_in
from toolbox.workers import SingleThreadedBlas

PRICE_FACTORS = (0.05, 0.25, 0.5, 1, 2, 4)
LENGTHS = (*range(1, 9), 10, 12, 14, 16, 20, 24, 32)


def greedy_order(regrets, seconds):
    """Add the learner that most lowers the mean of the best regret so far, for its time."""
    seconds = seconds.dropna()  # some learners ran in the held-out families alone
    regrets = regrets[seconds.index]
    order = [(regrets.mean() + 0.1 * seconds / seconds.max()).idxmin()]
    while len(order) < regrets.shape[1]:
        best, rest = regrets[order].min(axis=1), regrets.drop(columns=order)
        gains = rest.rsub(best, axis=0).clip(lower=0).mean()
        order.append((gains / (seconds[rest.columns] + 0.005)).idxmax())
    return order


def static_curve(lessons, plain, settings):
    """For each length, a fixed list chosen on other families and weighed as the policy does."""
    regrets = regrets_in(lessons.table).clip(upper=1).fillna(1)
    # Chosen by time as it is judged, in allowances, or the largest tables would decide the list.
    scales = [allowance(one.features) / BASE_SECONDS for one in lessons.episodes]
    seconds = lessons.table["seconds"].div(scales, axis=0)
    orders = {
        fold: greedy_order(regrets[lessons.folds != fold], seconds[lessons.folds != fold].mean())
        for fold in np.unique(lessons.folds)
    }
    results = []
    for episode, beliefs, fold in zip(lessons.episodes, plain, lessons.folds, strict=True):
        policy = Policy({episode.task: beliefs}, {episode.task: {"default": settings}})
        advice = policy.advise(episode.task, episode.features, episode.candidates, "default")
        order = [name for name in orders[fold] if name in episode.runs]
        plays = (conclude(advice, episode, order[:length], "combine") for length in LENGTHS)
        results.append([regret_and_time(episode, one.loss, one.seconds) for one in plays])
    return np.array(results).transpose(1, 0, 2)


def at_time(curve, time):
    """The mixture of two neighbouring points of (points, episodes, 2) that takes this time."""
    times = curve[:, :, 1].mean(axis=1)
    curve, times = curve[np.argsort(times)], np.sort(times)
    return np.tensordot([np.interp(time, times, one) for one in np.eye(len(times))], curve, 1)


def time_to_reach(curve, regret):
    """The least time at which the curve is as good, or NaN if it never is."""
    regrets, times = curve.mean(axis=1).T
    regrets, times = np.minimum.accumulate(regrets[np.argsort(times)]), np.sort(times)
    return np.interp(-regret, -regrets, times, right=np.nan)


def single_best(lessons):
    """The best on other families, or where it did not run the next. Calibrated, as a fit is."""
    regrets = regrets_in(lessons.table).clip(upper=1)
    # One that runs only where it suits would be a choice by the table, and no single learner.
    regrets = regrets.loc[:, regrets.notna().mean() > 0.9]
    orders = {}
    for fold in np.unique(lessons.folds):
        others = regrets[lessons.folds != fold].reset_index(drop=True)
        orders[fold] = SingleBestSelector().fit(others, others).rank(others[:1])[0]
    results = []
    for episode, fold in zip(lessons.episodes, lessons.folds, strict=True):
        name = next(name for name in [*orders[fold], *episode.worked] if name in episode.worked)
        played = conclude(Advice(), episode, [name], "combine")
        results.append(regret_and_time(episode, played.loss, played.seconds))
    return np.array(results)


def oracle(episode):
    run = min((episode.runs[name] for name in episode.worked), key=lambda run: run.loss)
    return regret_and_time(episode, run.loss, run.seconds)


def contenders(lessons, efforts):
    episodes, beliefs, default = lessons.episodes, lessons.held_out, efforts["default"]
    plain = lessons.reading_at_most(0).held_out

    def flat(strategy):
        plays = (replay(Policy.flat(), one, "thorough", strategy) for one in episodes)
        return np.array(
            [regret_and_time(e, p.loss, p.seconds) for e, p in zip(episodes, plays, strict=True)]
        )

    def without(family):
        kept = [
            replace(e, candidates=[c for c in e.candidates if c.family != family]) for e in episodes
        ]
        return replay_all(kept, beliefs, default)

    tuned = replay_all(episodes, beliefs, default)
    regret, time = tuned.mean(axis=0)
    prices = [replace(default, price=factor * default.price) for factor in PRICE_FACTORS]
    blind = np.array([replay_all(episodes, plain, settings) for settings in prices])
    static = static_curve(lessons, plain, default)
    print(
        f"{episodes[0].task}: {len(episodes)} episodes. To match the default's loss takes "
        f"{time_to_reach(static, regret) / time:.2f} of its time with a static portfolio, and "
        f"{time_to_reach(blind, regret) / time:.2f} without meta-features."
    )
    return {
        "every learner, weighed by the policy": replay_all(
            episodes, beliefs, replace(default, price=0, ceiling=1e6)
        ),
        "tuned policy, default": tuned,
        "tuned policy, thorough": replay_all(episodes, beliefs, efforts["thorough"], "thorough"),
        "tuned policy, instant": replay_all(episodes, beliefs, efforts["instant"], "instant"),
        "tuned policy, select": replay_all(episodes, beliefs, default, strategy="select"),
        "without meta-features, equal cost": at_time(blind, time),
        "static portfolio, equal cost": at_time(static, time),
        "flat policy": flat("combine"),
        "best by cross-validation": flat("select"),
        "single best learner": single_best(lessons),
        "oracle: best learner on the test rows": np.array(list(map(oracle, episodes))),
        **{f"without {family}": without(family) for family in sorted(set(beliefs[0].families))},
    }


def compare(folder, policy, task):
    with SingleThreadedBlas():
        episodes = Experience(folder).episodes(task)
        results = contenders(Lessons(episodes, family_folds(episodes, 5)), policy.settings[task])
    everything, kin = next(iter(results.values())), pd.Series([one.family for one in episodes])
    rows = {}
    for name, result in results.items():
        gaps = pd.Series(result[:, 0] - results["tuned policy, default"][:, 0])
        error = clustered_error(gaps, kin)
        loss = np.exp((result - everything)[:, 0].mean())
        rows[name] = {
            "loss": loss,
            "+/-": error,
            "time": result[:, 1].sum() / everything[:, 1].sum(),
        }
    return pd.DataFrame(rows).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experience", nargs="?", default="results/experience")
    parser.add_argument("--policy")
    options = parser.parse_args()
    policy = Policy.load(options.policy) if options.policy else Policy.shipped()
    tables = Parallel(-1)(
        delayed(compare)(options.experience, policy, task) for task in policy.tasks
    )
    print(pd.concat(tables, axis=1, keys=policy.tasks).round(3).to_string())


if __name__ == "__main__":
    main()
