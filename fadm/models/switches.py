"""Moved."""

from fadm.catalogue.switches import *  # noqa: F403
