"""Moved."""

from fadm.catalogue.named import *  # noqa: F403
