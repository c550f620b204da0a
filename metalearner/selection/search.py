"""A short, seeded and quiet Optuna search."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, TypeAlias

Space: TypeAlias = Mapping[str, tuple[float, float] | list[Any]]
Settings: TypeAlias = dict[str, Any]


def search(
    objective: Callable[[Settings], float], space: Space, start: Settings, n_trials: int, seed: int
) -> list[tuple[Settings, float]]:
    """The distinct settings that were tried and their values, lowest first.

    The first trial takes from `start` whatever lies in the space, and wins ties.
    """
    import optuna

    distributions = {name: _distribution(name, values) for name, values in space.items()}
    first = {}
    for name, values in space.items():
        given = start.get(name)
        if isinstance(values, list) and given in values:
            first[name] = values.index(given)
        elif isinstance(values, tuple) and given is not None and values[0] <= given <= values[1]:
            first[name] = given
    tried: dict[tuple[Any, ...], tuple[Settings, float]] = {}
    with quiet_optuna():
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
        study.enqueue_trial(first)
        for _ in range(n_trials):
            trial = study.ask(distributions)
            drawn = tuple(trial.params[name] for name in space)
            if drawn not in tried:
                settings = {
                    name: values[value] if isinstance(values, list) else value
                    for (name, values), value in zip(space.items(), drawn, strict=True)
                }
                tried[drawn] = settings, objective(settings)
            study.tell(trial, tried[drawn][1])
    return sorted(tried.values(), key=lambda trial: trial[1])


def _distribution(name: str, values: Any) -> Any:
    from optuna import distributions

    if isinstance(values, list) and values:  # by position, so that a choice can be an estimator
        return distributions.CategoricalDistribution(range(len(values)))
    pair = isinstance(values, tuple) and len(values) == 2
    if not (pair and all(isinstance(end, Real) for end in values) and values[0] <= values[1]):
        raise ValueError(f"The space of {name} must be a list of choices or a pair (low, high).")
    whole = all(isinstance(end, Integral) for end in values)
    kind = distributions.IntDistribution if whole else distributions.FloatDistribution
    return kind(values[0], values[1], log=values[0] > 0)


@contextmanager
def quiet_optuna() -> Iterator[None]:
    from optuna import logging

    before = logging.get_verbosity()
    logging.set_verbosity(max(before, logging.WARNING))
    try:
        yield
    finally:
        logging.set_verbosity(before)
