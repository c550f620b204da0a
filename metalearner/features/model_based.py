"""The shape of an unpruned Gini tree (Bensusan, Giraud-Carrier and Kennedy, 2000)."""

from typing import Any

import numpy as np

from metalearner.features.sample import Formulas, Sample, shared
from metalearner.features.views import cues, mean

MAX_DEPTH = 24  # noise can make a tree as deep as it has rows, at a quadratic cost


@shared
def tree(sample: Sample) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    # The seed only breaks ties between equally good columns.
    model = DecisionTreeClassifier(max_depth=MAX_DEPTH, random_state=0)
    values = np.asfortranarray(cues(sample).scores.T, dtype=np.float32)
    return model.fit(values, sample.labels, sample.weights, check_input=False).tree_


MODEL_BASED: Formulas = {
    "tree_leaves": ("answers in a full decision tree", lambda s: tree(s).n_leaves),
    "tree_splits": ("questions in a full decision tree", lambda s: tree(s).n_leaves - 1),
    "tree_leaves_per_row": (
        "exceptions that a decision tree must learn by heart",
        lambda s: tree(s).n_leaves / len(s),
    ),
    "tree_depth": (
        "depth of a full decision tree",
        lambda s: mean(tree(s).compute_node_depths()) - 1,
    ),
    "tree_reliance": (
        "a decision tree's reliance on one column",
        lambda s: tree(s).compute_feature_importances().max(),
    ),
}
