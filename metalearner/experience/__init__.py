"""Recorded runs of learners on environments, and their replay."""

from metalearner.experience.experience import Experience
from metalearner.experience.samples import Source

__all__ = ["Experience", "Source"]
