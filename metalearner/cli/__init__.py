"""The `adaptive-toolbox` command. Heavy imports wait inside the commands, so --help is quick."""

import click

from metalearner.cli.catalogue import catalogue
from metalearner.cli.errors import Commands
from metalearner.cli.evaluate import evaluate
from metalearner.cli.experience import experience
from metalearner.cli.fit import fit
from metalearner.cli.learners import learners
from metalearner.cli.predict import predict
from metalearner.cli.recommend import recommend
from metalearner.cli.replicate import replicate
from metalearner.cli.show import show
from metalearner.cli.study import study
from metalearner.cli.tune import tune


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="adaptive-toolbox")
def main() -> None:
    """Learn from a table, with the learners that suit it."""


main.add_command(fit)
main.add_command(predict)
main.add_command(evaluate)
main.add_command(show)
main.add_command(learners)
main.add_command(catalogue)
main.add_command(study)
main.add_command(replicate)
main.add_command(recommend)
main.add_command(experience)
main.add_command(tune)
