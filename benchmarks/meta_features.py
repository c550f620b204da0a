"""Time the meta-features, and race pymfe on the 40 measures that both compute.

python -m benchmarks.meta_features            needs `pip install pymfe`
python -m benchmarks.meta_features --groups   the cost of each group, on tables of many shapes
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_wine, make_classification
from threadpoolctl import threadpool_limits

from metalearner.features import catalogue, measure, meta_features
from toolbox.problem import prepare

PYMFE_NAMES = {
    "nr_inst": "rows",
    "nr_attr": "features",
    "nr_class": "classes",
    "attr_to_inst": "features_per_row",
    "inst_to_attr": "rows_per_feature",
    "freq_class.sd": "class_imbalance",
    "mean.mean": "column_mean",
    "median.mean": "column_median",
    "sd.mean": "column_deviation",
    "var.mean": "column_variance",
    "range.mean": "column_range",
    "iq_range.mean": "column_quartile_range",
    "mad.mean": "column_median_deviation",
    "t_mean.mean": "column_trimmed_mean",
    "skewness.mean": "skewness",
    "skewness.sd": "skewness_spread",
    "kurtosis.mean": "kurtosis",
    "cor.mean": "redundancy",
    "cor.sd": "correlation_spread",
    "nr_cor_attr": "correlated_pair_share",
    "cov.mean": "covariance",
    "eigenvalues.sd": "eigenvalue_spread",
    "nr_outliers": "outlier_columns",
    "sparsity.mean": "sparsity",
    "gravity": "centre_distance",
    "w_lambda": "wilks_lambda",
    "class_ent": "class_entropy",
    "attr_ent.mean": "column_entropy",
    "joint_ent.mean": "joint_entropy",
    "mut_inf.mean": "mutual_information",
    "eq_num_attr": "equivalent_columns",
    "ns_ratio": "noise_to_signal",
    "class_conc.mean": "concentration",
    "best_node.mean": "stump_accuracy",
    "linear_discr.mean": "discriminant_accuracy",
    "naive_bayes.mean": "naive_bayes_accuracy",
    "one_nn.mean": "neighbour_accuracy",
    "leaves": "tree_leaves",
    "nodes": "tree_splits",
    "tree_depth.mean": "tree_depth",
}
SHAPES = [(100, 8, 2), (1000, 20, 2), (1000, 24, 8), (1000, 48, 16), (200, 5000, 2)]
SHAPES += [(20_000, 50, 300), (1_000_000, 10, 2)]


def milliseconds(job, repeats: int) -> float:
    """The least CPU time, which a busy machine disturbs least. The first call pays for imports."""
    job()
    spent = []
    for _ in range(repeats):
        started = time.process_time()
        job()
        spent.append(time.process_time() - started)
    return 1000 * min(spent)


def by_pymfe(X, y) -> pd.Series:
    from pymfe.mfe import MFE

    wanted = sorted({name.partition(".")[0] for name in PYMFE_NAMES})
    with warnings.catch_warnings(action="ignore"):
        names, values = MFE(features=wanted, random_state=0).fit(X, y).extract()
    return pd.Series(values, names)[list(PYMFE_NAMES)].rename(PYMFE_NAMES)


def race(repeats: int) -> pd.DataFrame:
    """Both start from raw arrays. `in a fit` starts from the problem that a fit has anyway."""
    tables = {
        "wine": load_wine(return_X_y=True),
        "breast cancer": load_breast_cancer(return_X_y=True),
        "generated": make_classification(1000, 20, n_redundant=0, random_state=0),
        "generated, sampled": make_classification(10_000, 20, n_redundant=0, random_state=0),
    }
    names, rows = list(PYMFE_NAMES.values()), {}
    for label, (X, y) in tables.items():
        ours = partial(meta_features, X, y, task="classification", measures=names)
        rows[label] = {
            "rows": len(X),
            "columns": X.shape[1],
            "agree": int(np.isclose(ours(), by_pymfe(X, y), rtol=1e-4, atol=0).sum()),
            "pymfe": milliseconds(
                partial(by_pymfe, X, y), max(1, repeats * 1000 // max(1000, len(X)))
            ),
            "raw": milliseconds(ours, repeats),
            "in a fit": milliseconds(
                partial(measure, prepare(X, y, "classification"), names), repeats
            ),
        }
    frame = pd.DataFrame(rows).T
    return frame.assign(
        **{f"pymfe / {way}": frame.pymfe / frame[way] for way in ("raw", "in a fit")}
    )


def group_costs(repeats: int) -> pd.DataFrame:
    """The labels are noise, which grows the largest trees."""
    rng, rows = np.random.default_rng(0), {}
    for size, width, classes in SHAPES:
        X, y = rng.normal(size=(size, width)), rng.integers(classes, size=size)
        problem = prepare(X, y, "classification")
        rows[f"{size:,} x {width:,}, {classes} classes"] = {
            group or "all": milliseconds(partial(measure, problem, group), repeats)
            for group in [*catalogue().group.unique(), None]
        }
    return pd.DataFrame(rows).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", action="store_true")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    with threadpool_limits(1):
        print((group_costs if args.groups else race)(args.repeats).round(1).to_string())


if __name__ == "__main__":
    main()
