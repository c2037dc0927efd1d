"""These are in `scores`."""

from .scores import score_range as score_range
