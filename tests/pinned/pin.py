"""Record the answers that later releases must keep giving. What is recorded is never rewritten.

Usage: python tests/pinned/pin.py

Run it after adding a feature family here, or a model file to `tests/models/saved`.
"""

import re
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from PIL import Image

import fadm
from fadm.datasets.synthetic import draw_leaf

HERE = Path(__file__).parent
LEAVES = {
    "blast.png": ("leaf_blast", "field", (256, 256)),
    "healthy.png": ("healthy", "white", (200, 120)),
    "scald.png": ("leaf_scald", "grey", (160, 240)),
    "large.jpg": ("brown_spot", "white", (1200, 1100)),
}
"""Synthetic. They are kept as files, since a drawing depends on the libraries' versions."""
PHOTOS = [str(HERE / name) for name in LEAVES]
MODEL_FILES = sorted((HERE.parent / "models/saved").glob("*.fadm"))
SCENES = sorted(map(str, HERE.glob("scenes/*.jpg")))
"""Drawn by `scenes.py`."""
SEGMENTING = [path for path in MODEL_FILES if re.search("segmenter|region|lesions", path.stem)]
TRUSTED = [
    *(f"fadm.{name}" for name in ("BorderFeatures", "ImageFeatures", "PaperFeatures")),
    *(f"fadm.{name}Segmenter" for name in ("Lab", "Lesion", "Taught")),
    "fadm.Preprocessor",
    "fadm.SceneKFold",
    "fadm.TextureFeatures",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.utils._bunch.Bunch",
]
"""What users of the files that skops stored had to name. They must not need to name more."""


def segmented(extractor):
    return fadm.ImageFeatures(extractor, fadm.Preprocessor(), fadm.LabSegmenter())


def classical():
    """As a file of format 3 holds them: on the whole photo, and on masks that never change."""
    names = "LBP", "HOG", "Gabor", "Haralick", "GLRLM", "GLSZM", "NGTDM", "Laws", "Colour", "Shape"
    found = {
        f"{name.lower()}-{region}": getattr(fadm, f"{name}Features")(region=region, segmenter=1)
        for name in names
        for region in ("photo", "lesion")
    }
    for family in found.values():
        family.of_format_3_ = True
    return found


def families():
    return classical() | {
        "paper": segmented(fadm.PaperFeatures()),
        "paper-unsegmented": fadm.PaperFeatures(wavelet="sym4", skip_zeros=False),
        "raw-pixels": fadm.RawPixels(16),
        "projected-pixels": segmented(fadm.ProjectedPixels(64)),
        "fisher": fadm.FisherFeatures(),
        "haralick-lab": fadm.HaralickFeatures(channels="Lab"),
        "lbp-hsv": fadm.LBPFeatures(channels="HSV"),
        "hog-size-60": fadm.HOGFeatures(size=60),
        "border": fadm.BorderFeatures(),
        "scene": fadm.SceneFeatures(),
        "discolour": fadm.DiscolourFeatures(),
        "spot": fadm.SpotFeatures(),
        "lesion": fadm.LesionFeatures(),
        "portable": fadm.PortableFeatures(),
        "on-lesions": fadm.ImageFeatures(fadm.TextureFeatures(), fadm.LesionSegmenter(method=1)),
        "on-a-grain": fadm.ImageFeatures(
            fadm.RawPixels(8), fadm.GrainCropper((100, 50)), fadm.BilateralDenoiser()
        ),
    }


def is_segmenter(path):
    return re.match(r"format-\d+-segmenter", path.stem)


def answers(path):
    """A model's probabilities or numbers, and then any novelty, or a segmenter's masks."""
    model = fadm.load_model(path, trusted=TRUSTED)
    if is_segmenter(path):
        masks = (np.stack(model.masks(photo), axis=2).astype(np.float32) for photo in PHOTOS)
        return np.array([cv2.resize(mask, (8, 8), interpolation=cv2.INTER_AREA) for mask in masks])
    photos = PHOTOS
    if "covariates" in path.stem:
        photos = fadm.load_dataset(pd.DataFrame({"path": PHOTOS, "age": 21}), labelled=False)
    table = fadm.diagnose(model, photos)
    given = "predicted" if "numbers" in path.stem else "probability:"
    return table.filter(like=given).assign(novelty=table["novelty"]).to_numpy()


def on_scenes(path):
    """A segmenter's counts of pixels in the scenes, or a model's probabilities."""
    model = fadm.load_model(path, trusted=TRUSTED)
    if not is_segmenter(path):
        return model.predict_proba(SCENES[::4])
    step = 1 if path.stem.endswith("default") else 3
    return np.array([pixel_counts(*model.masks(scene)) for scene in SCENES[::step]])


def pixel_counts(*masks):
    """Those of each mask in each quarter of the photo."""
    halves = (half for mask in masks for half in np.array_split(mask, 2))
    return [np.count_nonzero(part) for half in halves for part in np.array_split(half, 2, axis=1)]


if __name__ == "__main__":
    for seed, (name, (label, backdrop, size)) in enumerate(LEAVES.items()):
        if not (HERE / name).exists():
            Image.fromarray(draw_leaf(label, seed, backdrop).image).resize(size).save(HERE / name)
    now = {name: family.transform(PHOTOS) for name, family in families().items()}
    now |= {path.stem: answers(path) for path in MODEL_FILES}
    now |= {f"{path.stem}-scenes": on_scenes(path) for path in SEGMENTING}
    record = HERE / "answers.npz"
    np.savez_compressed(record, **(now | (dict(np.load(record)) if record.exists() else {})))
