"""Published results, computed again and set beside the originals.

To add one, write a module here with `run(settings: Settings) -> Replication`, and give it a line
in `REPLICATIONS`. A module loads only when it is run.
"""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from metalearner.studies.replications.result import Replication

# A name's module is spelled with underscores.
REPLICATIONS = {
    "brighton": "Take The Best against five learning algorithms (Brighton 2006)",
    "cities": "cue validities in the German cities (Gigerenzer & Goldstein 1996)",
    "crabs": "rules supply the negative examples (LTNtorch's example)",
    "czerlinski": "heuristics against regression (Czerlinski et al. 1999)",
    "five-four": "exemplars against prototypes on the 5-4 structure (Medin & Schaffer 1978)",
    "shepard": "learning curves for six types of category (Shepard et al. 1961)",
    "less-is-more": "recognising fewer objects can help (Goldstein & Gigerenzer 2002)",
    "four-bars": "the Indian buffet finds four shapes in noise (Griffiths & Ghahramani 2006)",
    "parts": "correlated against independent parts (Austerweil & Griffiths 2009)",
    "unheard-sentence": "verb 4 in structure 2 (Hsu & Griffiths 2009)",
    "order-effect": "early items decide the categories (Sanborn et al. 2010)",
    "smith-minda": "from prototypes to exceptions (Griffiths et al. 2007)",
    "shared-clusters": "one category speeds up learning the next (Griffiths' slides)",
    "rectangles": "rules and stages on overlapping regions (Gori 2009)",
    "smokers": "rules over a relation: smokers and friends (LTNtorch's example)",
    "strips": "rules and stages on two half-planes (Gori 2009)",
    "winston": "rules and stages on Winston's animals, reconstructed (Gori 2009)",
}
UNDIVIDED = ("five-four", "order-effect", "unheard-sentence")  # each is one short computation


def replicate(name: str, **settings: Any) -> "Replication":
    """Run one of `REPLICATIONS`. Print the result to see it beside what was published.

    The settings are `data` (a folder to use in place of the catalogue), `download`, `repeats`,
    `random_state`, `n_jobs`, `scheduler`, `store` and `progress`.
    """
    from environments.names import find
    from metalearner.studies.replications.settings import Settings

    name, given = find("replication", name, REPLICATIONS), Settings(**settings)
    if name in UNDIVIDED and (given.n_jobs not in (None, 1) or given.store or given.scheduler):
        warnings.warn(
            f"{name} is one short computation, so it uses no jobs, store or scheduler.",
            stacklevel=2,
        )
    return import_module(f"{__name__}.{name.replace('-', '_')}").run(given)
