"""Comparators that let a single cue decide."""

from typing import Any

from toolbox.heuristics.pair_heuristic import NamedHeuristic


class TakeTheBest(NamedHeuristic):
    """Look up cues by falling validity; the first that tells the objects apart decides.

    A cue's validity is right / (right + wrong) over the training pairs that differ on it, in its
    better direction (Gigerenzer and Goldstein, 1996). The options are those of `PairHeuristic`.

    >>> import pandas as pd
    >>> towns = pd.DataFrame({"port": [1, 0, 1, 0], "capital": [1, 1, 0, 0]})
    >>> model = TakeTheBest().fit(towns, [900, 500, 200, 100])
    >>> model.validities_.to_dict()
    {'port': 0.75, 'capital': 1.0}
    >>> model.explain({"port": 1, "capital": 0}, {"port": 0, "capital": 1}).values.tolist()
    [[-1, 'capital', 1]]
    """

    offers_rule = True


class GreedyTakeTheBest(NamedHeuristic):
    """Take The Best, with each cue judged only on the pairs that earlier cues leave open.

    Its validities and directions are those conditional ones (Martignon and Hoffrage, 2002).

    >>> model = GreedyTakeTheBest().fit([[1, 1], [0, 1], [1, 0], [0, 0]], [4, 3, 2, 1])
    >>> model.order_, model.validities_.tolist()
    (['x1', 'x0'], [1.0, 1.0])
    """

    search = "conditional"


class Minimalist(NamedHeuristic):
    """Look up cues in a fresh random order for each pair (Gigerenzer and Goldstein, 1996).

    Every call of `compare` starts from the same seed. `score` is the exact mean over all orders.

    >>> cues = [[1, 1], [1, 0], [0, 1], [0, 0]]
    >>> round(Minimalist().fit(cues, [4, 3, 2, 1]).score(cues, [4, 3, 2, 1]) * 6, 9)
    5.5
    """

    search = "random"


class TakeTheLast(NamedHeuristic):
    """Start with the cue that decided the last pair (Gigerenzer and Goldstein, 1996).

    Every call of `compare` starts from the same random order, and takes its pairs in turn.

    >>> model = TakeTheLast().fit([[1, 1], [1, 0], [0, 1], [0, 0]], [4, 3, 2, 1])
    >>> model.explain([[0, 1], [0, 1]], [[0, 0], [1, 0]])["cue"].tolist()
    ['x1', 'x1']
    """

    search = "recency"


class SingleCue(NamedHeuristic):
    """Use one cue, and guess where it is silent.

    The most valid cue may hardly ever speak. `search="accuracy"` takes the one that gets the
    most pairs right.

    >>> cues, sizes = [[1, 1], [0, 1], [0, 1], [0, 0], [0, 0], [0, 0]], [6, 5, 3, 4, 2, 1]
    >>> SingleCue().fit(cues, sizes).order_, SingleCue(search="accuracy").fit(cues, sizes).order_
    (['x0'], ['x1'])
    """

    def __init__(
        self,
        *,
        search: Any = "validity",
        unknown: str = "skip",
        median_split: bool = False,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            max_cues=1, unknown=unknown, median_split=median_split, random_state=random_state
        )
        self.search = search
