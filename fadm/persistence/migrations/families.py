"""The joins and classical families of files up to format 3 keep their columns."""

from fadm.engine.extractors import JoinedFamilies, JoinedFeatures
from fadm.features.regional import RegionalFeatures
from fadm.models.parts import estimators_in


def migrate_families(model: object, version: int) -> None:
    if version > 3:
        return
    for state in [vars(part) for part in estimators_in(model)]:
        if {
            "extractors",
            "families",
        } <= state.keys():  # skops ran no constructor of JoinedFamilies.
            shared = {name: state.pop(name) for name in ("region", "segmenter", "size")}
            state["extractors"] = JoinedFamilies(state.pop("families"), **shared).extractors
    for part in estimators_in(model):
        if isinstance(part, JoinedFeatures | RegionalFeatures):
            part.of_format_3_ = True
