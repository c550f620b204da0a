"""The kinds of value that several commands take."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import click

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)


class Share(click.FloatRange):
    """A number that may be written as a percentage."""

    name = "share"

    def convert(self, value: Any, parameter: Any, context: Any) -> Any:
        if isinstance(value, str) and value.endswith("%"):
            value = click.FLOAT(value[:-1], parameter, context) / 100
        if math.isnan(share := super().convert(value, parameter, context)):
            self.fail("Give a number.", parameter, context)
        return share


LEVEL = Share(0, 1, min_open=True, max_open=True)

trust_option = click.option(
    "--trust",
    multiple=True,
    metavar="MODULE.CLASS",
    help="Let the model name this class of your own. Loading runs its code.",
)


def listed(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> Any:
    return [part.strip() for text in given for part in text.split(",") if part.strip()] or None


learners_option = partial(
    click.option, "--learners", "-l", multiple=True, callback=listed, metavar="A,B"
)
