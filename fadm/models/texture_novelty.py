"""Moved."""

from fadm.heads.texture_novelty import TextureNovelty  # noqa: F401
