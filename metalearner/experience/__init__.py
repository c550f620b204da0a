"""Recorded runs of learners on environments, and their replay."""

from metalearner.experience.experience import Experience
from metalearner.experience.samples import Source
from metalearner.experience.sources import (
    file_source,
    folder_sources,
    generated_sources,
    openml_source,
    table_source,
)

__all__ = [
    "Experience",
    "Source",
    "file_source",
    "folder_sources",
    "generated_sources",
    "openml_source",
    "table_source",
]
