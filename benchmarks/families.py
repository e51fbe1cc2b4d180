"""The classical families beside the libraries that have them: their values, and their speed.

python benchmarks/families.py values data/bd-six.csv
python benchmarks/families.py speed data/bd-six.csv [SIDE] [masked]
python benchmarks/families.py record

It needs: pip install mahotas nyxus pyfeats mirp. `record` writes the peers' values for
tests/features/test_classical.py, so that the tests need none of them.
"""

import json
import logging
import sys
import time
from pathlib import Path

import cv2
import families_baseline as baseline
import mahotas
import numpy as np
import pyfeats
import skimage.measure
from mahotas.features import zernike_moments
from measuring import HERE, print_row

import fadm
from fadm.support.parallel import one_thread

STEP = 256 // baseline.LEVELS
OURS = {
    "LBP": fadm.LBPFeatures,
    "HOG": fadm.HOGFeatures,
    "Haralick": fadm.HaralickFeatures,
    "Gabor": fadm.GaborFeatures,
    "Laws": fadm.LawsFeatures,
    "GLRLM": fadm.GLRLMFeatures,
    "GLSZM": fadm.GLSZMFeatures,
    "NGTDM": fadm.NGTDMFeatures,
}
IBSI = {"GLRLM": "rlm_", "GLSZM": "szm_", "NGTDM": "ngt_"}
LAWS_OF_PYFEATS = [f"laws_{mask}" for mask in ("LL", "EE", "SS", "LE", "ES", "LS")]


def leaf_of(grey, path):
    rgb = cv2.resize(cv2.imread(str(path))[..., ::-1], grey.shape[::-1])
    leaf = fadm.leaf_masks(rgb)[0]
    return leaf if leaf.sum() > 100 else np.ones_like(leaf)


def read(manifest, count, side=256):
    """Grey squares, and the masks of their leaves."""
    paths = np.random.default_rng(0).choice(fadm.load_dataset(manifest).paths, count, replace=False)
    greys = [cv2.resize(cv2.imread(path, cv2.IMREAD_GRAYSCALE), (side, side)) for path in paths]
    return greys, [leaf_of(grey, path) for grey, path in zip(greys, paths, strict=True)]


def by_mirp(grey, mask):
    import mirp

    logging.disable(logging.INFO)
    (table,) = mirp.extract_features(
        image=grey[None] // STEP + 1.0,
        mask=mask[None].astype(int),
        base_feature_families=[name.lower() for name in IBSI],
        base_discretisation_method="none",
        by_slice=True,
        glrlm_spatial_method="2d_average",
        glszm_spatial_method="2d",
        ngtdm_spatial_method="2d",
    )
    return {
        name: table.filter(regex=f"^{start}").iloc[0].to_numpy(float)
        for name, start in IBSI.items()
    }


def peers_values(grey, mask):
    """Those of each family that a peer defines as we do. With a mask, fewer do."""
    values = by_mirp(grey, np.ones(grey.shape, bool) if mask is None else mask)
    if mask is None:
        names = ["LBP", "HOG", "Haralick", "Gabor", "Laws"]
        return values | {name: np.array(baseline.FAMILIES[name](grey), float) for name in names}
    zernike = zernike_moments(mask, _radius(mask) + 1e-9)[2:]
    return values | {"Laws": pyfeats.lte_measures(grey, mask, 5)[0], "Zernike": zernike}


def _radius(mask):
    points = np.argwhere(mask)
    return np.linalg.norm(points - points.mean(axis=0), axis=1).max()


def our_values(name, grey, mask):
    if name == "Zernike":
        return fadm.ShapeFeatures(region="leaf").describe(grey, leaf=mask, lesion=mask)[-23:]
    family = OURS[name](region="photo" if mask is None else "leaf")
    row = family.describe(grey, leaf=mask)
    if name == "Laws":
        return row[[family.feature_names().index(column) for column in LAWS_OF_PYFEATS]]
    return row


def values(manifest, count=8):
    """The largest differences: absolute for LBP, HOG and Zernike, and else relative."""
    worst = {}
    for grey, leaf in zip(*read(manifest, int(count)), strict=True):
        for mask in None, leaf:
            for name, theirs in peers_values(grey, mask).items():
                unit = 1 if name in ("LBP", "HOG", "Zernike") else np.maximum(abs(theirs), 1e-12)
                gap = (abs(our_values(name, grey, mask) - theirs) / unit).max()
                key = name, "photo" if mask is None else "leaf"
                worst[key] = max(worst.get(key, 0), gap)
    print_row("Family", "Region", "Largest difference")
    for key, gap in sorted(worst.items()):
        print_row(*key, f"{gap:.1e}")


def record():
    grey = cv2.imread(str(HERE / "tests/pinned/blast.png"), cv2.IMREAD_GRAYSCALE)
    photo, masked = peers_values(grey, None), peers_values(grey, grey // 16 % 3 > 0)
    kept = {
        "photo": {name: photo[name].tolist() for name in (*IBSI, "Haralick", "Laws")},
        "masked": {name: row.tolist() for name, row in masked.items()},
    }
    Path(HERE, "tests/features/peers.json").write_text(json.dumps(kept) + "\n")


def masked_peer(name):
    """A peer that takes no mask does the same work with one."""
    if name in IBSI:
        featurize = baseline.nyxus(name).featurize
        return lambda grey, mask: featurize(grey[None] + np.uint32(1), mask[None].astype(np.uint32))
    if name == "Haralick":
        haralick = mahotas.features.haralick
        return lambda grey, mask: haralick((grey // STEP + 1) * mask, True, return_mean=True)
    if name == "Laws":
        return lambda grey, mask: pyfeats.lte_measures(grey, mask, 5)
    return lambda grey, mask: baseline.FAMILIES[name](grey)


def milliseconds(work, count, times):
    """The least CPU time an image of several runs."""
    seconds = []
    for _ in range(times):
        began = time.process_time()
        work()
        seconds.append(time.process_time() - began)
    return 1000 * min(seconds) / count


def time_family(name, greys, leaves):
    family = OURS[name](region="leaf" if leaves else "photo", n_jobs=1)
    if name == "HOG":
        family.set_params(cells=len(greys[0]) // 32)
    pairs, peer = list(zip(greys, leaves, strict=False)), masked_peer(name)

    def theirs():
        return (
            [peer(*pair) for pair in pairs] if leaves else list(map(baseline.FAMILIES[name], greys))
        )

    def ours():
        if leaves:
            return [family.describe(grey, leaf=leaf) for grey, leaf in pairs]
        return family.transform(greys)

    return milliseconds(theirs, len(greys), 2), milliseconds(ours, len(greys), 10)


def shape_by_peers(grey, leaf):
    properties = "area", "perimeter_crofton", "eccentricity", "solidity"
    skimage.measure.regionprops_table(skimage.measure.label(leaf), properties=properties)
    return cv2.HuMoments(cv2.moments(leaf.view(np.uint8))), zernike_moments(leaf, _radius(leaf))


def time_shape(greys, leaves):
    pairs, shape = list(zip(greys, leaves, strict=True)), fadm.ShapeFeatures(region="leaf")
    theirs = milliseconds(lambda: [shape_by_peers(*pair) for pair in pairs], len(pairs), 2)
    ours = milliseconds(lambda: [shape.describe(g, leaf=leaf) for g, leaf in pairs], len(pairs), 10)
    return theirs, ours


def speed(manifest, side=256, masked=False):
    greys, leaves = read(manifest, 24 if int(side) <= 256 else 3, int(side))
    print_row("Family", "Peer (ms)", "fadm (ms)", "Ratio")
    with one_thread:
        times = {name: time_family(name, greys, leaves if masked else []) for name in OURS}
        if masked:
            times["Shape"] = time_shape(greys, leaves)
        else:
            joined = fadm.JoinedFeatures([family() for family in OURS.values()], n_jobs=1)
            together = milliseconds(lambda: joined.transform(greys), len(greys), 10)
            times["Together"] = sum(theirs for theirs, _ in times.values()), together
    for name, (theirs, ours) in times.items():
        print_row(name, f"{theirs:.1f}", f"{ours:.2f}", f"{theirs / ours:.1f}×")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    {"values": values, "speed": speed, "record": record}[sys.argv[1]](*sys.argv[2:])
