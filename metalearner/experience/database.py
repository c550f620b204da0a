"""The folder that holds experience: a note of its format, and an SQLite database.

Nothing in it is pickled, so opening it runs no code. Each write is a transaction of its own, and
rows are only added, so a kill or a second writer loses nothing.
"""

import io
import json
import sqlite3
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

FORMAT = 1
KIND = "adaptive-toolbox experience"
NOTE, DATABASE = "experience.json", "runs.sqlite"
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
    return dict(np.load(io.BytesIO(packed)))


def put(database: sqlite3.Connection, table: str, row: Mapping[str, Any]) -> None:
    marks = ", ".join("?" * len(row))
    database.execute(f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])


def start_folder(folder: Path) -> None:
    """Make a new or empty folder one of experience. Any other is left as it is."""
    if folder.is_file():
        raise ValueError(f"{folder} is a file. Experience is kept in a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    names = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
    if names and NOTE not in names:
        raise ValueError(f"{folder} holds other files, and no {NOTE}. Name a new or empty folder.")
    if not names:
        partial = folder / f".{uuid4().hex}"
        partial.write_text(json.dumps({"kind": KIND, "format": FORMAT}) + "\n", encoding="utf-8")
        partial.replace(folder / NOTE)


def check_folder(folder: Path) -> None:
    try:
        note = json.loads((folder / NOTE).read_text(encoding="utf-8-sig"))
        ours, written = note["kind"] == KIND, int(note["format"])
    except (FileNotFoundError, NotADirectoryError):
        raise ValueError(f"{folder} holds no experience: it has no {NOTE}.") from None
    except (ValueError, KeyError, TypeError):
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
        with closing(sqlite3.connect(path, timeout=120, isolation_level=None)) as database:
            if writing:
                database.executescript(f"BEGIN IMMEDIATE; {SCHEMA} COMMIT;")
                database.execute("PRAGMA journal_mode=WAL")
                database.execute("PRAGMA synchronous=NORMAL")  # no wait for the disk after a run
            yield database
    except (sqlite3.DatabaseError, zipfile.BadZipFile) as error:
        trouble = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
        if trouble.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            raise ValueError(
                f"{folder / DATABASE} is damaged: {error}. Restore it, or record in a new folder."
            ) from error
        raise OSError(f"Cannot use {folder / DATABASE}: {error}.") from error
