"""The `tune` command."""

from pathlib import Path
from typing import Any

import click

from metalearner.cli import runs
from metalearner.cli.errors import one_line_errors
from metalearner.cli.options import OUTPUT
from metalearner.cli.outputs import check_outputs
from metalearner.cli.terminal import say

SETTINGS_SHOWN = ("price", "caution", "diversity", "heed")


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--out", type=OUTPUT, required=True, help="Write the policy to this JSON file.")
@click.option("--trials", "n_trials", type=click.IntRange(1), metavar="N", help="For each task.")
@click.option("--task", "tasks", type=runs.TASK, multiple=True, help="By default, all in FOLDER.")
@click.option("--folds", "n_folds", type=click.IntRange(2), metavar="N", help="Of whole families.")
@runs.seed_option
@runs.jobs_option(-1)
@runs.store_option
@runs.progress_option
def tune(folder: Path, out: Path, store: Path | None, **options: Any) -> None:
    """Learn a policy from the experience in FOLDER.

    If a search is stopped, the same command resumes it.
    """
    from metalearner import tune_policy
    from metalearner.experience.database import check_folder, own_files

    with one_line_errors():
        if out.suffix.lower() != ".json":
            raise ValueError(f"A policy is JSON, so --out must end in .json, unlike {out.name}.")
        check_folder(folder)
        check_outputs(own_files(folder), out=out, store=store)
        given = {name: value for name, value in options.items() if value not in (None, ())}
        with runs.resumable(store) as storage:
            policy = tune_policy(folder, storage=storage, **given)
            policy.save(out)
        for task in policy.tasks:
            say(_task_text(policy, task) + "\n")
        say(f"Wrote {out}.", err=True)


def _task_text(policy: Any, task: str) -> str:
    import pandas as pd

    from metalearner.studies.text import table_text

    origin = policy.origin[task]
    efforts = pd.DataFrame(
        {"effort": effort, **origin["efforts"][effort]}
        | {name: float(getattr(settings, name)) for name in SETTINGS_SHOWN}
        for effort, settings in policy.settings[task].items()
    )
    return "\n".join(
        [
            f"{task.capitalize()}: {origin['episodes']:,} draws of {len(origin['tables']):,} "
            f"environments, and {len(origin['learners']):,} learners.",
            "The front on held-out families, where running every learner is 1:",
            table_text(pd.DataFrame(origin["front"])[["time", "loss"]], 3),
            "The levels of effort, as points on it:",
            table_text(efforts, 3),
        ]
    )
