"""Model files as the commands use them: with the meanings that the columns had at fit."""

import hashlib
import logging
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from environments import FileTable
from environments.files.reading import plain_values
from metalearner.cli.errors import in_shell_words
from metalearner.cli.new_cells import as_learned
from metalearner.cli.reading import read_aloud
from metalearner.cli.terminal import say
from metalearner.frugal_model import simple_rule_of
from metalearner.report.text import listing
from metalearner.saving import Saved, describe_saved, load, save

if TYPE_CHECKING:
    from metalearner.cli.training import Roles

KEY = "command"  # in the file's metadata
KINDS = {"number": "number", "date": "date", "yes/no": "yes/no", "duration": "time"}


def store(model: Any, path: Path, source: Path, file: FileTable, roles: "Roles") -> Saved:
    named = {*_inputs(model), *map(str, [*roles.targets, roles.weights, roles.groups])}
    record = {
        "targets": list(map(str, roles.targets)),
        "weights": None if roles.weights is None else str(roles.weights),
        "groups": None if roles.groups is None else str(roles.groups),
        "meanings": {name: meaning for name, meaning in file.meanings.items() if name in named},
        "digest": digest(source),
    }
    logger = logging.getLogger("metalearner.saving")
    was, logger.disabled = logger.disabled, True  # the notes are said below, in the shell's words
    try:
        saved = save(model, path, metadata={KEY: record})
    finally:
        logger.disabled = was
    say(" ".join([f"Wrote {path}.", *map(in_shell_words, saved.notes)]), err=True)
    return saved


def digest(path: Path) -> str:
    """By which `evaluate` knows the file that a model learned from."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _inputs(model: Any) -> list[str]:
    """The columns that the model reads. Rules may name one that the learners do not use."""
    if not hasattr(model, "encoder_"):
        return list(getattr(model, "feature_names_in_", ()))
    summary = model.encoder_.summary()
    rules = getattr(model, "rules_", None)
    ruled = rules.tests.encoder.readers if rules else ()
    return [name for at, (name, used) in enumerate(summary["used"].items()) if used or at in ruled]


@dataclass(frozen=True)
class Stored:
    """A loaded model. One that was saved from Python has an empty `record`."""

    model: Any
    saved: Saved
    record: dict[str, Any]

    @classmethod
    def at(cls, path: Path, trusted: tuple[str, ...]) -> "Stored":
        saved = describe_saved(path)
        return cls(load(path, trusted), saved, saved.metadata.get(KEY, {}))

    def check_adaptive(self, what: str) -> None:
        if not hasattr(self.model, "expected_score_"):
            raise ValueError(f"{what} needs an adaptive model, and this is a {self.saved.model}.")

    def read(
        self, path: Path, reading: dict[str, Any], *, more: Any = None, bare: bool = False
    ) -> tuple[FileTable, Any]:
        """The file, and the table that the model takes. `more` has meanings for other columns.

        `bare` asks only for predictions, for which a rule needs no columns but its own.
        """
        inputs = _inputs(self.model)
        if not inputs:
            raise ValueError("The model knows no column names. Fit it on a data frame.")
        needed = self._rule_inputs() if bare and self.record and self._is_rule else inputs
        known = self.meanings
        meanings = {name: known[name] for name in needed if name in known} | (more or {})
        file = read_aloud(path, meanings=meanings or None, **reading)
        table = file.table.rename(columns=str).set_axis(file.rows)
        if lacking := [name for name in needed if name not in table]:
            close = get_close_matches(lacking[0], table.columns.difference(needed), n=1)
            raise ValueError(
                f"{path.name} lacks {listing(list(map(repr, lacking)))}, which the model uses. "
                + "".join(f"If {name!r} is {lacking[0]!r}, rename it. " for name in close)
                + "Add each, empty if need be. If another row names the columns, give --header-row."
            )
        learned, notes = as_learned(self.model, table[needed])
        for note in notes:
            say(f"  {note}")
        file = replace(file, notes=[*file.notes, *notes])
        if not self.record:  # an estimator of the user's own may read what the encoder does not
            spare = {name: plain_values(table[name]) for name in file.spare}
            return file, table.assign(**(dict(learned.items()) | spare)).reindex(
                columns=self._columns(inputs)
            )
        return file, learned.reindex(columns=self._columns(inputs))

    @property
    def meanings(self) -> dict[str, Any]:
        """From Python a model comes without them, but its encoder knows each column's kind."""
        if "meanings" in self.record or not hasattr(self.model, "encoder_"):
            return self.record.get("meanings", {})
        kinds = self.model.encoder_.summary()["meaning"]
        return {name: {"kind": KINDS.get(kind, "text")} for name, kind in kinds.items()}

    def _columns(self, inputs: list[str]) -> list[str]:
        return (
            list(self.model.encoder_.summary().index) if hasattr(self.model, "encoder_") else inputs
        )

    @property
    def _is_rule(self) -> bool:
        simplicity = getattr(self.model, "simplicity_", None)
        exports = hasattr(self.model, "export_rule") and not self.model.rules_
        return bool(exports and simplicity and simplicity.is_the_model)

    def _rule_inputs(self) -> list[str]:
        rule = simple_rule_of(self.model)
        asked = {rule.inputs[index].column for index in rule.used}
        return [name for name in _inputs(self.model) if name in asked] or _inputs(self.model)
