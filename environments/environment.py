"""A set of objects, their cues and the criterion to infer."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from environments.files import ReadOptions, read_file
from environments.names import ID_NAME, find, matches


@dataclass(frozen=True, eq=False, repr=False)
class Environment:
    """Objects, with one row of `cues` and one value of `criterion` each, matched by position.

    The criterion is a quantity, to compare or estimate, or a class. `credit` says whom to cite.

    >>> towns = {"name": ["Aa", "Bee", "Sea"], "people": [900, 40, 300], "station": [1, 0, 1]}
    >>> environment = Environment.from_frame(towns, "people", name="towns")
    >>> environment
    <Environment towns: 3 objects, 1 cues, criterion people>
    >>> environment.objects.tolist()
    ['Aa', 'Bee', 'Sea']
    """

    cues: pd.DataFrame
    criterion: pd.Series
    _: KW_ONLY
    name: str = "table"
    credit: str = ""
    note: str = ""

    def __post_init__(self) -> None:
        cues, criterion = _as_frame(self.cues), _as_series(self.criterion)
        if len(cues) != len(criterion):
            raise ValueError(
                f"{self.name} has {len(cues)} rows of cues but {len(criterion)} criterion values."
            )
        label = "criterion" if criterion.name is None else criterion.name
        object.__setattr__(self, "cues", cues)
        object.__setattr__(self, "criterion", criterion.set_axis(cues.index).rename(label))
        self._check()

    def _check(self) -> None:
        subject = f"The criterion {self.criterion.name!r} of {self.name}"
        if len(self) < 2:
            raise ValueError(f"{self.name} has too few objects: {len(self)}. Give at least two.")
        if (repeated := self.cues.columns.duplicated()).any():
            raise ValueError(f"{self.name} has two cues named {self.cues.columns[repeated][0]!r}.")
        if self.cues.shape[1] == len(self.ids):
            raise ValueError(f"{self.name} has no cues. Add a column beside the criterion and ids.")
        unknown = self.criterion.isna() | self.criterion.isin([np.inf, -np.inf])
        if unknown.any():
            raise ValueError(
                f"{subject} is missing or infinite for {unknown.sum()} objects, first in row "
                f"{unknown.argmax() + 1}. Remove those objects or fill in their values."
            )
        if self.criterion.nunique() < 2:
            raise ValueError(f"{subject} is constant, so there is nothing to infer.")

    @classmethod
    def from_frame(
        cls, frame: Any, criterion: Any = "criterion", *, objects: Any = None, **about: str
    ) -> Self:
        """Split a table. Every column but the criterion and the objects' names is a cue.

        `objects` is the column of names: by default `name`, if there is one. `about` holds the
        environment's `name`, `credit` and `note`.
        """
        frame = _as_frame(frame)
        criterion = find("criterion column", criterion, frame.columns)
        others = frame.columns.drop(criterion)
        labels = matches("name", others) if objects is None else [find("column", objects, others)]
        if labels:
            frame = frame.set_index(labels[0])
        return cls(frame.drop(columns=criterion), frame[criterion], **about)

    @classmethod
    def from_file(
        cls,
        path: str | PathLike[str],
        criterion: str = "criterion",
        *,
        objects: str | None = None,
        tell: Callable[[str], object] | None = None,
        **options: Any,
    ) -> Self:
        """As `from_frame`, for a file that `read_table` reads. It is named after the file.

        `options` are those of `read_table`, and `name`, `credit` and `note`. `tell`, such as
        `print`, is given each note on what was skipped or not taken literally.
        """
        path = Path(path)
        about = {key: options.pop(key) for key in ("name", "credit", "note") if key in options}
        file = read_file(path, **options)
        if tell:
            for note in file.notes:
                tell(f"{path.name}: {note}")
        coded = ReadOptions(**options).categorical
        table = file.table.astype({find("column", name, file.table): "category" for name in coded})
        for label in matches(objects or "name", table):
            if pd.api.types.infer_dtype(table[label]) == "string":  # names stay as typed
                table[label] = file.as_typed(label)
        try:
            return cls.from_frame(table, criterion, objects=objects, **{"name": path.stem, **about})
        except ValueError as error:
            raise ValueError(f"{path.name}: {error}") from None

    @property
    def objects(self) -> pd.Index:
        """The objects' names, or their row numbers."""
        return self.cues.index

    @property
    def ids(self) -> list[Any]:
        """The columns that are named like an id and hold a whole number of each object's own.

        Objects are often listed by their criterion, which such a column gives away.
        """
        named = [label for label in self.cues.columns if ID_NAME.fullmatch(str(label))]
        numbers = self.cues[named].astype(object).apply(pd.to_numeric, errors="coerce")
        return [
            label
            for label, cells in numbers.astype(float).items()
            if len(cells) > 2 and cells.is_unique and (cells % 1 == 0).all()
        ]

    def dichotomised(self) -> Self:
        """Numeric cues of more than two values as 1 above their median, and 0 otherwise.

        The median is that of all objects, as in the classic studies. Where nothing lies above it,
        the median itself counts as 1. Gaps stay gaps, and ids stay ids.
        """
        cues = self.cues.copy()
        for label, cue in self.cues.drop(columns=self.ids).select_dtypes("number").items():
            if cue.nunique() > 2:
                above = cue > cue.median() if cue.median() < cue.max() else cue == cue.max()
                cues[label] = above.astype(float).where(cue.notna().to_numpy())
        return replace(self, cues=cues)

    def __len__(self) -> int:
        return len(self.cues)

    def __repr__(self) -> str:
        return (
            f"<Environment {self.name}: {len(self):,} objects, {self.cues.shape[1]:,} cues, "
            f"criterion {self.criterion.name}>"
        )


def _as_series(values: Any) -> pd.Series:
    if len(getattr(values, "shape", ())) < 2:
        return pd.Series(values, name=getattr(values, "name", None) or None)
    table = _as_frame(values)
    if table.shape[1] != 1:
        raise ValueError(f"The criterion has {table.shape[1]} columns. Give one.")
    return table.iloc[:, 0].rename(table.columns[0] or None)


def _as_frame(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table.copy()
    return table.to_pandas() if hasattr(table, "to_pandas") else pd.DataFrame(table)
