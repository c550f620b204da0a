"""Where problems come from: files, folders, a catalogue and generators."""

from environments.aslib import read_aslib
from environments.environment import Environment
from environments.files import FileTable, read_file, read_table, write_table
from environments.folders import load_folder, read_manifest
from environments.generators import (
    binary_environment,
    guttman_environment,
    linear_environment,
    validity_environment,
)
from environments.natural import catalogue, load, load_catalogue
from environments.scenario import Scenario
from environments.sources import cache_folder

__all__ = [
    "Environment",
    "FileTable",
    "Scenario",
    "binary_environment",
    "cache_folder",
    "catalogue",
    "guttman_environment",
    "linear_environment",
    "load",
    "load_catalogue",
    "load_folder",
    "read_aslib",
    "read_file",
    "read_manifest",
    "read_table",
    "validity_environment",
    "write_table",
]
