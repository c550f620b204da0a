"""The folder that holds experience: a note of its format, and an SQLite database.

Nothing in it is pickled, so opening it runs no code. Each write is a transaction of its own, and
rows are only added, so a kill or a second writer loses nothing.
"""

import io
import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from environments.files.atomic import write_text
from metalearner.studies.store import write_ahead

FORMAT = 1
KIND = "adaptive-toolbox experience"
NOTE, DATABASE = "experience.json", "runs.sqlite"
FAILED = "failed: "
SKIPPED = "skipped: "  # begins the status of a learner that objected to a sample

# `environments` and `learners` say which data and which versions are the current ones.
SCHEMA = """
CREATE TABLE IF NOT EXISTS environments (
    environment TEXT, task TEXT, family TEXT, data_hash TEXT, PRIMARY KEY (environment, task));
CREATE TABLE IF NOT EXISTS learners (
    learner TEXT, task TEXT, learner_family TEXT, version TEXT, offers_rule INTEGER,
    startup REAL, PRIMARY KEY (learner, task));
CREATE TABLE IF NOT EXISTS episodes (
    environment TEXT, task TEXT, data_hash TEXT, size INTEGER, repeat INTEGER, episode TEXT,
    columns INTEGER, baseline REAL, arrays BLOB,
    PRIMARY KEY (environment, task, data_hash, size, repeat));
CREATE TABLE IF NOT EXISTS measures (
    episode TEXT, measure_group TEXT, version TEXT, seconds REAL, measured TEXT,
    PRIMARY KEY (episode, measure_group));
CREATE TABLE IF NOT EXISTS runs (
    episode TEXT, learner TEXT, version TEXT, status TEXT, loss REAL, validated_loss REAL,
    seconds REAL, estimate REAL, arrays BLOB, PRIMARY KEY (episode, learner, version));
CREATE VIEW IF NOT EXISTS current_episodes AS
    SELECT * FROM environments JOIN episodes USING (environment, task, data_hash);
CREATE VIEW IF NOT EXISTS results AS
    SELECT environment, family, task, size, repeat, episode, learner, learner_family, version,
        status, loss, validated_loss, baseline, seconds, estimate
    FROM current_episodes JOIN learners USING (task) JOIN runs USING (episode, learner, version);
"""


def pack(**arrays: Any) -> bytes:
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays)
    return packed.getvalue()


def unpack(packed: bytes) -> dict[str, Any]:
    try:
        return dict(np.load(io.BytesIO(packed)))
    except Exception as error:  # a damaged archive fails in many ways
        raise sqlite3.DatabaseError("some predictions cannot be read") from error


def put(database: sqlite3.Connection, table: str, row: Mapping[str, Any]) -> None:
    marks = ", ".join("?" * len(row))
    database.execute(f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])


def put_run(database: sqlite3.Connection, row: Mapping[str, Any]) -> None:
    """A run that worked stays, whatever a second writer makes of the same."""
    query = """SELECT 1 FROM runs
        WHERE episode=:episode AND learner=:learner AND version=:version AND status='ok'"""
    with database:
        database.execute("BEGIN IMMEDIATE")
        if not database.execute(query, dict(row)).fetchone():
            put(database, "runs", row)


def own_files(folder: Path) -> list[Path]:
    return [folder / name for name in (NOTE, DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm")]


def start_folder(folder: Path) -> None:
    """Make a new or empty folder one of experience. Any other is left as it is."""
    if folder.is_file():
        raise ValueError(f"{folder} is a file. Experience is kept in a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    names = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
    if names and not (folder / NOTE).exists():
        raise ValueError(f"{folder} holds other files, and no {NOTE}. Name a new or empty folder.")
    if not names:
        write_text(json.dumps({"kind": KIND, "format": FORMAT}) + "\n", folder / NOTE)


def check_folder(folder: Path) -> None:
    try:
        note = json.loads((folder / NOTE).read_text(encoding="utf-8-sig"))
        ours, written = note["kind"] == KIND, int(note["format"])
    except (FileNotFoundError, NotADirectoryError):
        raise ValueError(f"{folder} holds no experience: it has no {NOTE}.") from None
    except (ValueError, KeyError, TypeError, OverflowError):
        ours = False
    if not ours:
        raise ValueError(f"{folder / NOTE} is damaged, or is not from adaptive-toolbox.")
    if written > FORMAT:
        raise ValueError(
            f"{folder} has format {written}, and this version reads up to {FORMAT}. "
            "Upgrade adaptive-toolbox."
        )


@contextmanager
def connect(folder: Path, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
    if writing:
        start_folder(folder)
    check_folder(folder)
    path = (folder / DATABASE).absolute()
    if not writing and not path.exists():
        raise ValueError(f"{folder} has no {DATABASE}. Record some runs, or restore that file.")
    try:
        with closing(_open(path, writing)) as database:
            if not writing:
                database.execute("BEGIN")  # all that is read is of one moment
            _check_database(database, path)
            if writing:
                database.executescript(f"BEGIN IMMEDIATE; {SCHEMA} COMMIT;")
                write_ahead(database)
            yield database
    except sqlite3.DatabaseError as error:
        trouble = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
        if trouble.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            raise ValueError(
                f"{folder / DATABASE} is damaged: {error}. Restore it, or record in a new folder."
            ) from error
        raise OSError(f"Cannot use {folder / DATABASE}: {error}.") from error


def _open(path: Path, writing: bool) -> sqlite3.Connection:
    options = ""
    if not writing and not all(map(_writable, (path, path.parent))):
        # Even to read, SQLite makes files beside the database, unless it is told that nothing
        # can change. If they are there, a writer is at work or was killed, and they hold runs.
        options = "?mode=ro" if Path(f"{path}-wal").exists() else "?immutable=1"
    return sqlite3.connect(path.as_uri() + options, timeout=120, isolation_level=None, uri=True)


def _writable(path: Path) -> bool:
    return os.access(path, os.W_OK, effective_ids=os.access in os.supports_effective_ids)


def _check_database(database: sqlite3.Connection, path: Path) -> None:
    names = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    if names and not {"episodes", "runs", "results"} <= names:
        raise sqlite3.DatabaseError("it is another program's database")
    # SQLite would fill the rest of a page that is cut short with zeros.
    if path.stat().st_size % database.execute("PRAGMA page_size").fetchone()[0]:
        raise sqlite3.DatabaseError("it is cut short")
