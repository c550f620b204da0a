"""Fitting a policy's beliefs to a table of episodes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from metalearner.policy.beliefs import HOPELESS, SLIGHT, Beliefs, compress, terms
from metalearner.tuning.known import regrets_in
from toolbox.arrays import Floats, Integers, softmax

N_FACTORS, N_STYLES, MAX_MEASURES = 3, 6, 12
STIFFNESS = 150.0  # slopes are held to zero as by this many episodes in which they were
PRIOR_STIFFNESS = 15.0
DIGITS = 3


def learn_beliefs(
    table: pd.DataFrame,
    likeness: pd.DataFrame,
    families: Mapping[str, str],
    max_measures: int = MAX_MEASURES,
) -> Beliefs:
    """Beliefs about the learners in `families`, which gives each one's, that ever worked."""
    names = table["loss"].dropna(axis=1, how="all").columns.intersection(list(families), sort=False)
    # Shares are among these learners.
    total = 1 - table["share"].drop(columns=names).sum(axis=1).to_numpy()
    telling = table["share"][names].sum(axis=1).to_numpy() > 0
    table, total = table[telling], np.maximum(total[telling], 10**-DIGITS)
    logs = np.log(np.minimum(regrets_in(table)[names].to_numpy(), HOPELESS) + SLIGHT)
    shares = table["share"][names].to_numpy() / total[:, None]
    features = compress(table["measure"].to_numpy())
    scales, kin = _scales(features), pd.factorize(table.index.get_level_values("family"))[0]
    standard = (np.clip(features, *scales.T[2:]) - scales[:, 0]) / scales[:, 1]
    first = [table["measure"].columns.get_loc("rows")][:max_measures]
    chosen = _choose_measures(standard, logs, shares, kin, first, max_measures)
    inputs = terms(standard[:, chosen])
    regret = _lines(inputs, logs)
    covariance = _mean_products(logs - inputs @ regret.T)
    factors = _roots(covariance, N_FACTORS)
    arrays = {
        "regret": regret,
        "prior": _share_lines(inputs, shares),
        "cost": _lines(inputs, np.log(table["slowness"][names].to_numpy())),
        "factors": factors,
        "own_spread": np.sqrt(np.maximum(covariance.diagonal() - (factors**2).sum(axis=1), 0.01)),
        "style": _roots(likeness.loc[names, names].to_numpy(), N_STYLES),
    }
    return Beliefs(
        measures=tuple(table["measure"].columns[chosen]),
        scales=scales[chosen],
        learners=tuple(names),
        families=tuple(families[name] for name in names),
        **{name: array.round(DIGITS) + 0.0 for name, array in arrays.items()},
    )


def _scales(features: Floats) -> Floats:
    least, most = np.quantile(features, [0.01, 0.99], axis=0)
    clipped = np.clip(features, least, most)
    spread = np.maximum(clipped.std(axis=0), 1e-4)
    return np.column_stack([clipped.mean(axis=0), spread, least, most]).round(5) + 0.0


def _mean(values: Floats) -> Floats:
    """Over episodes, without the gaps. Zero where there is nothing else."""
    return np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)


def _mean_products(residuals: Floats) -> Floats:
    return _mean(residuals[:, :, None] * residuals[:, None, :])


def _roots(symmetric: Floats, rank: int) -> Floats:
    """Rows whose dot products come closest to the matrix."""
    values, vectors = np.linalg.eigh(symmetric)
    roots = (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1][:, :rank]
    return roots * np.where(roots.sum(axis=0) < 0, -1, 1)


def _ridge(inputs: Floats, targets: Floats) -> Floats:
    """The first input is the constant, whose weight is free."""
    hold = STIFFNESS * np.diag(np.arange(inputs.shape[1]) > 0)
    return np.linalg.solve(inputs.T @ inputs + hold, inputs.T @ targets)


def _lines(inputs: Floats, targets: Floats) -> Floats:
    known = ~np.isnan(targets)
    return np.array(
        [_ridge(inputs[rows], one[rows]) for one, rows in zip(targets.T, known.T, strict=True)]
    )


def _share_lines(inputs: Floats, shares: Floats) -> Floats:
    """Softmax regression of the shares, among the learners that ran."""
    absent, target = np.where(np.isnan(shares), -1e3, 0), np.nan_to_num(shares)
    hold = np.where(np.arange(inputs.shape[1]) > 0, PRIOR_STIFFNESS, 0.01)

    def misfit(flat: Floats) -> tuple[float, Floats]:
        lines = flat.reshape(shares.shape[1], -1)
        expected = softmax(inputs @ lines.T + absent)
        value = -(target * np.log(expected + 1e-300)).sum() + (hold * lines**2).sum() / 2
        return float(value), ((expected - target).T @ inputs + hold * lines).ravel()

    start = np.zeros(shares.shape[1] * inputs.shape[1])
    return minimize(misfit, start, jac=True, method="L-BFGS-B").x.reshape(shares.shape[1], -1)


def _choose_measures(
    features: Floats, logs: Floats, shares: Floats, kin: Integers, first: list[int], most: int
) -> list[int]:
    """One at a time, the measure that best foretells regrets and shares in other families."""
    # It matters little just how badly a learner does that no blend wants.
    parts = [
        (logs - _mean(logs)) * np.sqrt(_mean(shares)),
        np.sqrt(shares) - _mean(np.sqrt(shares)),
    ]
    targets = np.hstack(
        [part / (np.sqrt(np.nansum(part**2)) or 1) for part in np.nan_to_num(parts)]
    )
    folds = [kin % 5 == fold for fold in np.unique(kin % 5)]

    def misfit(columns: list[int]) -> float:
        inputs = terms(features[:, columns])
        guesses = (inputs[test] @ _ridge(inputs[~test], targets[~test]) for test in folds)
        return sum(
            ((targets[test] - guess) ** 2).sum() for test, guess in zip(folds, guesses, strict=True)
        )

    chosen = list(first)
    while len(folds) > 1 and len(chosen) < min(most, features.shape[1]):
        misfits = {c: misfit([*chosen, c]) for c in range(features.shape[1]) if c not in chosen}
        best = min(misfits, key=misfits.__getitem__)
        if misfits[best] >= misfit(chosen):
            break
        chosen.append(best)
    return chosen
