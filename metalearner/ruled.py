"""What the `rules` option changes in a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from metalearner.trials import Trial
from toolbox.arrays import Floats, Integers
from toolbox.encoding import Table
from toolbox.problem import Problem
from toolbox.rules import Outputs, RuleSet, bind


@dataclass(frozen=True, kw_only=True)
class RuledProblem(Problem):
    """A problem with rules, or with the trials of learners that have already learned from some."""

    rules: RuleSet | None = None
    taught: tuple[Trial, ...] = ()


def rules_of(problem: Problem) -> RuleSet | None:
    return problem.rules if isinstance(problem, RuledProblem) else None


def allowed(problem: Problem, outputs: Floats) -> Floats:
    """The validated rows' outputs, after hard rules."""
    if (rules := rules_of(problem)) and rules.hard:
        return rules.restrict(problem.table.raw.take(problem.truth.rows), outputs)
    return outputs


def _fields_of(record: Any, kind: type) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(kind)}


def bind_for_blend(rules: Any, table: Table, outputs: Outputs) -> RuleSet | None:
    """None if there are no rules."""
    if rules is None or not (bound := bind(rules, table, outputs)):
        return None
    if across := [rule.name for rule in bound.hard.across_rows]:
        raise ValueError(
            f"The hard rule {across[0]!r} cannot be guaranteed: it ties rows together, and the "
            "blend is validated a row at a time. Make it soft, or use CollectiveClassifier."
        )
    return bound


def with_rules(problem: Problem, rules: Any, target: str | None) -> Problem:
    if rules is None:
        return problem
    if problem.is_classification:
        outputs = Outputs.classes(problem.classes, target)
    else:
        outputs = Outputs.quantity(target, float(problem.target.std()))
    bound = bind_for_blend(rules, problem.table, outputs)
    return RuledProblem(**_fields_of(problem, Problem), rules=bound)


def check_taught(trials: Sequence[Trial]) -> None:
    """A fit goes on past a failure, but not one that would leave the soft rules unused."""
    if trials and all(trial.status.startswith("failed") for trial in trials):
        raise ValueError(f"The rules could not be learned: {trials[0].name} {trials[0].status}")


def rule_report(
    rules: RuleSet, table: Table, target: Floats, rows: Integers, outputs: Floats, decided: Floats
) -> pd.DataFrame:
    """By rule: how the held-out predictions for `rows` fare, and how often the targets break it."""
    report = rules.ground(table.raw.take(rows)).report(outputs, decided)
    report.insert(0, "hard", [rule.hard for rule in rules.rules])
    report["contradicted"] = rules.ground(table).contradicted(target)
    trends = pd.Index([trend.name for trend in rules.monotone], name="rule")
    report = report.drop(columns="groundings").reindex(report.index.append(trends))
    return report.assign(hard=report["hard"].eq(True))
