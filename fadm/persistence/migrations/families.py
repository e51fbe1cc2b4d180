"""The joins and classical families of files up to format 3 keep their columns."""

from fadm.engine.extractors import JoinedFamilies, JoinedFeatures
from fadm.features.regional import RegionalFeatures
from fadm.persistence.migrations.walk import estimators_in


def migrate_families(model: object, version: int) -> None:
    if version > 3:
        return
    for part in list(estimators_in(model, set())):
        if isinstance(part, JoinedFeatures):
            state = vars(part)
            if "families" in state:  # A JoinedFamilies that skops restored without its constructor.
                settings = [state.pop(key) for key in ("families", "region", "segmenter", "size")]
                families, region, segmenter, size = settings
                joined = JoinedFamilies(families, region=region, segmenter=segmenter, size=size)
                part.extractors = joined.extractors
    for part in estimators_in(model, set()):
        if isinstance(part, JoinedFeatures | RegionalFeatures):
            vars(part)["of_format_3_"] = True
