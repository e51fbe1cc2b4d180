"""Making the files of earlier formats give the answers that they always gave."""

import json
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from sklearn.base import BaseEstimator

from fadm.engine.extractors import ImageFeatures
from fadm.engine.stage import decode_size
from fadm.engine.transformer import ImageReader
from fadm.models.parts import all_parts
from fadm.networks.classifier import CNNClassifier
from fadm.persistence.frozen.segmenters import LesionSegmenterV1, TaughtSegmenterV1
from fadm.segmentation.leaf import LesionSegmenter
from fadm.severity.taught import TaughtSegmenter

_NAMED_BY_MODULE = {
    "fadm.models.cnn.joined.UnevenBlockScaler": "BlockScaler",
    "fadm.models.novelty.GistFeatures": "GistFeatures",
}


def migrate_header(header: dict) -> dict:
    if header["version"] > 1:
        return header

    def rename(entry: dict) -> dict:
        if "params" in entry and entry.get("class") in _NAMED_BY_MODULE:
            entry["class"] = _NAMED_BY_MODULE[entry["class"]]
        if entry.get("class") == "ProjectedPixels" and "seed" in entry.get("params", ()):
            entry["params"]["random_state"] = entry["params"].pop("seed")
        return entry

    added = dict.fromkeys(["sharpness", "examples", "fingerprints", "adaptation"])
    return json.loads(json.dumps(header | added), object_hook=rename)


def migrate_model(model: object, version: int) -> None:
    if version == 1:
        _from_format_1(model)
    if version <= 2:
        _freeze_segmenters(model)


def _freeze_segmenters(model: object) -> None:
    """Each becomes its frozen class in place, so that whatever holds it needs no change."""
    for part in _estimators_in(model, set()):
        if type(part) is LesionSegmenter and part.method != 1:
            part.__class__ = LesionSegmenterV1
        elif type(part) is TaughtSegmenter:
            part.__class__ = TaughtSegmenterV1


def _estimators_in(value: object, seen: set[int]) -> Iterator[BaseEstimator]:
    """At any depth, among settings and among what was learnt, such as a search's best model."""
    if id(value) in seen:
        return
    if isinstance(value, BaseEstimator):
        yield value
        members: Iterable[object] = vars(value).values()
    elif isinstance(value, Mapping):
        members = value.values()
    elif isinstance(value, list | tuple):
        members = value
    elif isinstance(value, np.ndarray) and value.dtype == object:
        members = np.asarray(value).flat
    else:
        return
    seen.add(id(value))
    for member in members:
        yield from _estimators_in(member, seen)


def _from_format_1(model: object) -> None:
    """Format 1 had other masks, trimmed nothing, and decoded for a chain's first stage alone."""
    for part in list(all_parts(model)):
        if isinstance(part, LesionSegmenter):
            part.set_params(method=1)
        elif type(part).__name__ == "FeatureSelector":  # Its module is slow to import.
            vars(part)["trim"] = 0
        elif isinstance(part, ImageFeatures) and part.before():
            if (size := part.before()[0].decode_size()) < part.decode_size():
                inner = ImageFeatures(part.extractor, part.preprocess, part.segment)
                part.set_params(extractor=inner, preprocess=ImageReader(size), segment=None)
        elif isinstance(part, CNNClassifier) and part.preprocess:
            size = part.preprocess[0].decode_size()
            if size < decode_size(part.input_pixels().chains()[0]):
                part.set_params(preprocess=(ImageReader(size), *part.preprocess))
