"""Moved."""

from fadm.heads.novelty import NoveltyDetector  # noqa: F401
