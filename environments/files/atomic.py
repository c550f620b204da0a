"""Writing a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` once the block has succeeded."""
    path = Path(path)
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        yield path
        return
    place = path.resolve()  # a link stays a link
    place.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=place.parent) as folder:
        yield (draft := Path(folder, path.name))
        with draft.open("rb+") as file:  # or a power cut could leave the name and no content
            os.fsync(file.fileno())
        if place.exists():
            shutil.copymode(place, draft)
        os.replace(draft, place)


def write_text(text: str, path: str | PathLike[str]) -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode())
