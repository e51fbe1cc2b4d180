"""Moved."""

from fadm.heads.few_labels import FewLabelClassifier  # noqa: F401
