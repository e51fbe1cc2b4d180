"""Moved."""

from fadm.heads.plus import BlockScaler, local_steps, plus_steps  # noqa: F401
