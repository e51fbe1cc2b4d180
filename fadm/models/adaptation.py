"""Moved."""

from fadm.heads.adaptation import FewLabelAdapter  # noqa: F401
