"""Moved."""

from fadm.heads.two_views import TwoViewClassifier  # noqa: F401
