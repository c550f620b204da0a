"""The frugal model against FIGS and CART with as many conditions, by balanced accuracy.

Needs imodels. Each peer is fitted twice: with classes weighted equally and cut at one half, and
unweighted and cut at the positive share. Both aim at balanced accuracy, as `scoring` makes us.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from imodels import FIGSClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.tables import Split, load, manifest
from metalearner import AdaptiveClassifier
from toolbox.encoding import as_frame
from toolbox.trees import CartClassifier

PEERS = {
    "figs": lambda size, weight: FIGSClassifier(max_rules=size, class_weight=weight),
    "cart": lambda size, weight: DecisionTreeClassifier(
        max_leaf_nodes=size + 1, class_weight=weight, random_state=0
    ),
}


def peers(split: Split, size: int) -> dict[str, float]:
    """They get numbers in their own units, one-hot categories, and gaps filled and flagged."""
    encoder = CartClassifier(max_leaves=2).fit(split.X, split.y).encoder_
    X, test = (
        encoder.design.plain(encoder.encode(as_frame(rows)).values)
        for rows in (split.X, split.test_X)
    )
    scores = {}
    for name, make in PEERS.items():
        with warnings.catch_warnings(action="ignore"):
            weighted, plain = (make(size, one).fit(X, split.y) for one in ("balanced", None))
            # FIGS squashes its sums unless asked not to, which would move the cut.
            options = {"use_clipped_prediction": True} if name == "figs" else {}
            cut = plain.predict_proba(test, **options)[:, 1] > split.y.mean()
            scores[f"{name} weighted"] = balanced_accuracy_score(
                split.test_y, weighted.predict(test)
            )
        scores[f"{name} cut"] = balanced_accuracy_score(split.test_y, cut)
    return scores


def measure(split: Split) -> dict[str, object]:
    started = time.process_time()
    model = AdaptiveClassifier(strategy="frugal", scoring="balanced_accuracy", n_jobs=1)
    model.fit(split.X, split.y)
    seconds, found, expected = (
        time.process_time() - started,
        model.simplicity_,
        model.expected_score_,
    )
    row = found.table.loc[found.rule]
    offered = [name for name, one in model.learners_.items() if one.offers_rule]
    times = model.leaderboard_["seconds"]
    return {
        "rule": found.rule,
        "conditions": row["conditions"],
        "close": row["close"],
        "seconds": seconds,
        "offer share": times[offered].sum() / times.sum(),
        "validated": row["score"],
        "expected": expected.value,
        "frugal": balanced_accuracy_score(split.test_y, model.predict(split.test_X)),
        **peers(split, max(1, int(row["conditions"]))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--folds", type=int, default=3, help="how many of the three to test on")
    parser.add_argument("--most", type=int, help="tables, no two of one family")
    parser.add_argument("--max-rows", type=int, default=10**9)
    options = parser.parse_args()
    tables = manifest(options.folder).query(f"task == 'binary' and rows <= {options.max_rows}")
    names = tables.drop_duplicates("family").index[: options.most] if options.most else tables.index
    runs = pd.DataFrame(
        {"table": name, **measure(load(options.folder, name, fold))}
        for name in names
        for fold in range(options.folds)
    )
    means = runs.groupby("table", sort=False).mean(numeric_only=True)
    print(means.round(3).to_string(), means.mean().round(3).to_string(), sep="\n\n")
    print(runs["rule"].value_counts().to_string())
    for peer in means.columns[means.columns.get_loc("frugal") + 1 :]:
        lead = means["frugal"] - means[peer]
        wins = f"ahead on {np.sum(lead > 1e-9)}, behind on {np.sum(lead < -1e-9)}"
        print(f"against {peer}: {lead.mean():+.3f} (standard error {lead.sem():.3f}); {wins}")


if __name__ == "__main__":
    main()
