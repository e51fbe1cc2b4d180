"""Estimators, the catalogue of named pipelines, and model files."""
