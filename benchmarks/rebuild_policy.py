"""Record experience on the corpus, the environments and the generators; tune; ship the result.

python -m benchmarks.rebuild_policy CORPUS ENVIRONMENTS

It can be stopped at any point, and run again to go on.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from metalearner import Experience, tune_policy
from metalearner.experience import folder_sources, generated_sources
from metalearner.policy.policy import SHIPPED
from metalearner.tuning.known import write_known
from metalearner.tuning.table import tabulate

# Their data are among the comparison environments, under other names.
ALSO_ENVIRONMENTS = {
    "air_quality_new_york", "big_mac_price", "body_fat", "candy_preference", "city_mortality",
    "executive_pay", "lake_zooplankton", "minnesota_farmland", "occupational_prestige",
    "professor_salaries_2008", "prostate_psa", "swiss_fertility", "us_crime_1960",
}  # fmt: skip
MAX_CUES, MAX_OBJECTS = 60, 200
SMALL_CELLS = 20_000  # such a table has a noisy test and is cheap, so it is drawn twice


def record(experience, corpus, natural, **options):
    tables = [
        *folder_sources(corpus),
        *generated_sources("classification"),
        *generated_sources("regression"),
    ]
    compared = [
        replace(one, task="comparison")
        for one in tables
        if one.task == "regression"
        and one.name not in ALSO_ENVIRONMENTS
        and one.environment.cues.shape[1] <= MAX_CUES
    ]
    small = [one for one in tables if one.environment.cues.size < SMALL_CELLS]
    experience.record(tables, **options)
    experience.record(small, repeats=2, **options)
    experience.record(compared, repeats=2, max_rows=MAX_OBJECTS, **options)
    experience.record(folder_sources(natural), repeats=4, max_rows=MAX_OBJECTS, **options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("environments", type=Path)
    parser.add_argument("--keep", type=Path, default=Path("results"), help="for runs and trials")
    options = parser.parse_args()
    experience = Experience(options.keep / "experience")
    record(experience, options.corpus, options.environments)
    policy = tune_policy(experience, storage=options.keep / "trials.log")
    for task in policy.tasks:
        write_known(task, tabulate(experience.episodes(task)))
    policy.save(SHIPPED)


if __name__ == "__main__":
    main()
