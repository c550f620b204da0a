"""The file: a zip of a JSON manifest and the model in skops's format."""

import json
import os
import zlib
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

FORMAT = 1
MANIFEST, MODEL = "adaptive-toolbox.json", "model.skops"
MAX_BYTES = 4 * 2**30  # unpacked
FIRST_NAME_AT = 30  # in any zip file

Location = str | os.PathLike[str]


class ModelFileError(ValueError):
    """A file that cannot be loaded as a model."""


@dataclass(frozen=True)
class Saved:
    """What a model file says about itself."""

    format: int
    model: str  # the name of its class
    versions: dict[str, str]  # of Python and the libraries that saved it
    rows_kept_by: list[str]  # the learners and steps that may hold training rows
    needs_trust: list[str]  # the classes that `load` must be told to trust
    metadata: dict[str, Any]

    @property
    def notes(self) -> list[str]:
        """What to know before passing the file on, in sentences."""
        notes = []
        if self.rows_kept_by:
            notes.append(
                f"The file may hold training rows, kept by {', '.join(self.rows_kept_by)}. "
                "Share it only as you would the table, or fit with keep_rows=False."
            )
        if self.needs_trust:
            notes.append(f"Loading it takes trusted={self.needs_trust}.")
        return notes


def write_archive(path: Location, saved: Saved, model: bytes) -> None:
    """Whatever goes wrong, `path` holds either what it did before or the whole new file."""
    from environments.files.atomic import replacing  # reading a manifest needs no pandas

    if len(model) > MAX_BYTES:
        raise ValueError(f"The model is over {MAX_BYTES >> 30} GB, which is the limit.")
    if Path(path).exists() and not Path(path).is_file():
        raise ValueError(f"{path} is not an ordinary file. Name a file to save the model in.")
    with replacing(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, json.dumps(asdict(saved), indent=2))
        archive.writestr(MODEL, model)


def read_member(path: Location, name: str) -> bytes:
    with Path(path).open("rb") as file:
        start = file.read(FIRST_NAME_AT + len(MANIFEST))
        if start[FIRST_NAME_AT:] != MANIFEST.encode():
            what = "is not a model saved by adaptive-toolbox" if start else "is empty"
            raise ModelFileError(f"{path} {what}.")
        try:
            with ZipFile(file) as archive:
                size = archive.getinfo(name).file_size
                content = archive.read(name) if size <= MAX_BYTES else None
        except (BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError, zlib.error) as e:
            raise _damaged(path) from e
    if content is None:
        raise ModelFileError(f"{path} unpacks to over {MAX_BYTES >> 30} GB, which is the limit.")
    return content


def describe_saved(path: Location) -> Saved:
    """What a model file says about itself, with its metadata. The model is not loaded."""
    text = read_member(path, MANIFEST)
    try:
        manifest = json.loads(text)
        if manifest["format"] <= FORMAT:
            return Saved(**{field.name: manifest[field.name] for field in fields(Saved)})
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise _damaged(path) from error
    raise ModelFileError(
        f"{path} is in format {manifest['format']}, and this release reads up to format {FORMAT}. "
        "Upgrade adaptive-toolbox."
    )


def _damaged(path: Location) -> ModelFileError:
    return ModelFileError(f"{path} is cut short or damaged. Copy it again, or save it again.")
