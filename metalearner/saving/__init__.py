"""Saving a fitted model to one file, and loading it without running code from that file."""

from metalearner.saving.archive import ModelFileError, Saved, describe_saved
from metalearner.saving.models import load, save

__all__ = ["ModelFileError", "Saved", "describe_saved", "load", "save"]
