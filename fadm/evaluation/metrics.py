"""Names that have moved. This goes once their users have switched."""

from fadm.evaluation.predictions import PROBABILITY, SCORE  # noqa: F401
from fadm.models.metrics import calibration_error  # noqa: F401
