"""Whatever goes wrong is reported in one line, in the command's own words."""

import gc
import io
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
from click.exceptions import Abort, Exit, NoArgsIsHelpError

from metalearner.cli.terminal import harmless, say

TRACEBACK = "ADAPTIVE_TOOLBOX_TRACEBACK"
INTERRUPTED = 130  # as shells report Ctrl-C

# The library's messages name its arguments. Someone at a shell knows the options instead.
_SHELL_WORDS = {
    r"^X (?=has|lacks)": "The table ",
    r"(^|(?<=but ))y (?=has|holds|is|must)": "the target ",
    r"(?<=is not in )y(?=\.)": "the target",
    r"(?<=each cell )of the X argument ": "",
    r"See sklearn\.metrics\.get_scorer_names\(\)": "Try accuracy, roc_auc, f1, mae or r2",
    r"^groups (?=has)": "--groups ",
    r"\b(?<!')(min|positive|error)_(sensitivity|class|costs)\b(?!')(?:=| ?)": r"--\1-\2 ",
    r"(--[a-z-]+(?: '[^']*'| \d+)?) \([a-z_]+=(?:'[^']*'|\w+)\)": r"\1",
    r" must map classes to the cost .*": " needs costs that are finite and above 0.",
    r"\b(strategy|scoring|effort)='([^']*)'": r"--\1 \2",
    r"keep_rows=False": "--no-keep-rows",
    r"set keep_rows=True": "leave out --no-keep-rows",
    r"'heuristics' to learners": "heuristics to --learners",
    r"[Uu]se a regressor": "give --task regression",
    r"use a classifier": "give --task classification",
    r"Export one from by_label_\[label\]": "Choose one with show --label",
}


def in_shell_words(text: str) -> str:
    """
    >>> in_shell_words("No simple rule was fitted. Fit with strategy='frugal'.")
    'No simple rule was fitted. Fit with --strategy frugal.'
    """
    for pattern, words in _SHELL_WORDS.items():
        text = re.sub(pattern, words, text)
    text = re.sub(r"(^|(?<=\. ))(the target|give --)", lambda found: found[0].capitalize(), text)
    return re.sub(r"trusted=\[(.*?)\]", _trust_options, text)


def _trust_options(found: re.Match[str]) -> str:
    return " ".join(f"--trust {name}" for name in re.findall("'(.*?)'", found[1]))


def _one_line(message: object) -> str:
    return harmless(" ".join(in_shell_words(str(message)).split()))


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except (BrokenPipeError, Abort, Exit, NoArgsIsHelpError):  # click ends these quietly
        raise
    except click.UsageError as error:
        raise click.UsageError(_one_line(error.format_message())) from None
    except click.ClickException:
        raise
    except Exception as error:
        if os.environ.get(TRACEBACK):
            raise
        raise click.ClickException(_one_line(_cause(error))) from None


def _cause(error: Exception) -> object:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}."
    if isinstance(error, ValueError | TypeError | OSError | ImportError):
        return error
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use fewer rows or columns."
    return f"Unexpected {type(error).__name__}: {error}. Set {TRACEBACK}=1 to see where."


class Commands(click.Group):
    """Gives every command one-line errors and warnings."""

    def __call__(self, *arguments: Any, **settings: Any) -> Any:
        """Only the program itself comes here, so these settings touch no one else's process."""
        for stream in sys.stdout, sys.stderr:
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        # Imports make many objects and no garbage. Searching them costs a tenth of a small fit.
        gc.set_threshold(200_000)
        try:
            return self.main(*arguments, **settings)
        finally:
            gc.freeze()

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        with one_line_errors():
            return super().parse_args(context, arguments)

    def invoke(self, context: click.Context) -> Any:
        try:
            with one_line_errors(), warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(context)
        except KeyboardInterrupt:
            say("Stopped.", err=True)
            raise Exit(INTERRUPTED) from None


def _show_warning(message: Any, *where: Any, **more: Any) -> None:
    say(f"Warning: {_one_line(message)}", err=True)
