"""Making the files of earlier formats give the answers that they always gave."""

from fadm.persistence.migrations.families import migrate_families
from fadm.persistence.migrations.format_1 import header_from_format_1, model_from_format_1
from fadm.persistence.migrations.segmenters import migrate_segmenters


def migrate_header(header: dict) -> dict:
    return header_from_format_1(header) if header["version"] == 1 else header


def migrate_model(model: object, version: int) -> None:
    migrate_families(model, version)  # First, as it rebuilds joins.
    if version == 1:
        model_from_format_1(model)
    migrate_segmenters(model, version)
