"""What format 1 named and computed differently."""

import json

from fadm.engine.extractors import ImageFeatures
from fadm.engine.stage import decode_size
from fadm.engine.transformer import ImageReader
from fadm.models.parts import all_parts
from fadm.networks.classifier import CNNClassifier
from fadm.segmentation.leaf import LesionSegmenter

_NAMED_BY_MODULE = {
    "fadm.models.cnn.joined.UnevenBlockScaler": "BlockScaler",
    "fadm.models.novelty.GistFeatures": "GistFeatures",
}


def header_from_format_1(header: dict) -> dict:
    def rename(entry: dict) -> dict:
        if "params" in entry and entry.get("class") in _NAMED_BY_MODULE:
            entry["class"] = _NAMED_BY_MODULE[entry["class"]]
        if entry.get("class") == "ProjectedPixels" and "seed" in entry.get("params", ()):
            entry["params"]["random_state"] = entry["params"].pop("seed")
        return entry

    added = dict.fromkeys(["sharpness", "examples", "fingerprints", "adaptation"])
    return json.loads(json.dumps(header | added), object_hook=rename)


def model_from_format_1(model: object) -> None:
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
