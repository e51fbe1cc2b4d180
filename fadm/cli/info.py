"""`fadm info`."""

from fadm.cli.common import show
from fadm.cli.options import ModelFile, Trust


def info(model_file: ModelFile, trust: Trust = "") -> None:
    """Describe a model file: its classes, data, scores and versions."""
    from fadm.workflows.info import run_info

    show(run_info(model_file, trust.split(",")))
