"""Finished jobs' results in one file, which survives a kill at any moment."""

import io
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
APPLICATION_ID = int.from_bytes(b"adtb")


class Store:
    """Named arrays by key. Nothing in it is pickled, so reading a store runs no code."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, key: str) -> Arrays | None:
        row = self._connection.execute("SELECT arrays FROM results WHERE key=?", [key]).fetchone()
        return None if row is None else dict(np.load(io.BytesIO(row[0])))

    def put(self, key: str, arrays: Arrays) -> None:
        packed = io.BytesIO()
        np.savez(packed, allow_pickle=False, **arrays)
        self._connection.execute("REPLACE INTO results VALUES (?, ?)", [key, packed.getvalue()])


def write_ahead(database: sqlite3.Connection) -> None:
    """Let readers work beside a writer, and a writer go on without waiting for the disk."""
    # SQLite does not wait its turn for this, and two processes may be starting the same file.
    for tries_left in reversed(range(600)):
        try:
            database.execute("PRAGMA journal_mode=WAL")
            break
        except sqlite3.OperationalError as error:
            if not (tries_left and error.sqlite_errorname.startswith("SQLITE_BUSY")):
                raise
            time.sleep(0.05)
    database.execute("PRAGMA synchronous=NORMAL")


@contextmanager
def open_store(path: str | PathLike[str]) -> Iterator[Store]:
    """Open a store or start one. A file that is anything else is refused, and left as it is."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    refusal = f"{path} is not a store of results. Name a new file."
    # SQLite would take a file of one byte for an empty database.
    if path.exists() and 0 < path.stat().st_size < 512:
        raise ValueError(refusal)
    try:
        with closing(
            sqlite3.connect(path.absolute(), timeout=60, isolation_level=None)
        ) as database:
            database.execute("BEGIN IMMEDIATE")
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                database.execute(f"PRAGMA application_id={APPLICATION_ID}")
                database.execute("CREATE TABLE results (key TEXT PRIMARY KEY, arrays BLOB)")
            if database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
                raise ValueError(refusal)
            database.execute("COMMIT")
            write_ahead(database)
            yield Store(database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB":
            raise ValueError(refusal) from None
        raise OSError(f"Cannot use the store {path}: {error}.") from error
