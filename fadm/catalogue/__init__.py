"""Models by name: their stages, joins, classifiers and settings."""
