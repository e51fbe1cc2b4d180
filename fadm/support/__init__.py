"""Errors, safe writing and parallel work, for every other layer."""
