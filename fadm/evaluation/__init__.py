"""Metrics, the comparison, the audit, training and explanation."""
