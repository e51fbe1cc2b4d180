"""The ten classical families: their values, and what a region means."""

import json
import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, stats
from skimage import feature, measure
from sklearn.base import clone

import fadm

HERE = Path(__file__).parent
PHOTO = HERE.parent / "pinned/blast.png"
GREY, RGB = cv2.imread(str(PHOTO), cv2.IMREAD_GRAYSCALE), cv2.imread(str(PHOTO))[..., ::-1]
MASK = GREY // 16 % 3 > 0
PEERS = json.loads((HERE / "peers.json").read_text())
"""From MIRP, mahotas and pyfeats, by `python benchmarks/families.py record`."""
FAMILIES = {
    "lbp": fadm.LBPFeatures,
    "hog": fadm.HOGFeatures,
    "gabor": fadm.GaborFeatures,
    "haralick": fadm.HaralickFeatures,
    "glrlm": fadm.GLRLMFeatures,
    "glszm": fadm.GLSZMFeatures,
    "ngtdm": fadm.NGTDMFeatures,
    "laws": fadm.LawsFeatures,
    "colour": fadm.ColourFeatures,
    "shape": fadm.ShapeFeatures,
}
each_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)


def named(family, image, mask=None):
    if mask is not None:
        family = clone(family).set_params(region="leaf")
    return dict(zip(family.feature_names(), family.describe(image, leaf=mask), strict=True))


def values(family, image, mask=None):
    return np.array(list(named(family, image, mask).values()))


def scene(seed, height, width):
    """Patches of colour, and a mask with holes and several pieces."""
    random = np.random.default_rng(seed)
    coarse = random.integers(0, 256, (height // 3 + 1, width // 3 + 1, 3), np.uint8)
    blobs = cv2.resize(random.random((height // 9 + 1, width // 9 + 1)), (width, height))
    return cv2.resize(coarse, (width, height)), blobs > 0.4


scenes = st.builds(scene, st.integers(0, 999), st.integers(1, 40), st.integers(1, 40))


@pytest.mark.parametrize("name", ["GLRLM", "GLSZM", "NGTDM"])
def test_the_ibsi_families_are_mirps(name):
    family = FAMILIES[name.lower()]()
    np.testing.assert_allclose(values(family, GREY), PEERS["photo"][name], rtol=1e-9)
    np.testing.assert_allclose(values(family, GREY, MASK), PEERS["masked"][name], rtol=1e-9)


def test_haralick_is_mahotas():
    expected = PEERS["photo"]["Haralick"]
    np.testing.assert_allclose(values(fadm.HaralickFeatures(), GREY), expected, rtol=1e-9)


@pytest.mark.parametrize("levels", [8, 256])
def test_haralick_by_direction_in_a_mask_is_scikit_images(levels):
    ours = named(fadm.HaralickFeatures((1, 5), levels, directions="each"), GREY, MASK)
    steps = (GREY // (256 // levels) + np.uint16(1)) * MASK
    for distance in 1, 5:
        for angle in 0, 45, 90, 135:  # Its angles run clockwise, and its distance is Euclid's.
            reach = distance * (2**0.5 if angle % 90 else 1)
            matrix = feature.graycomatrix(steps, [reach], [-np.radians(angle)], levels + 1, True)
            for statistic in "ASM", "contrast", "correlation", "homogeneity":
                expected = feature.graycoprops(matrix[1:, 1:], statistic).item()
                column = f"haralick_d{distance}_{angle}_{statistic.lower()}"
                assert ours[column] == pytest.approx(expected)


def test_laws_is_pyfeats_and_plain_convolution():
    for mask, expected in (None, PEERS["photo"]), (MASK, PEERS["masked"]):
        ours = named(fadm.LawsFeatures(), GREY, mask)
        six = [ours[f"laws_{name}"] for name in ("LL", "EE", "SS", "LE", "ES", "LS")]
        np.testing.assert_allclose(six, expected["Laws"], rtol=1e-9)
    wave_ripple = np.outer([-1, 2, 0, -2, 1], [1, -4, 6, -4, 1])
    inner = ndimage.binary_erosion(MASK, np.ones((5, 5)))
    spreads = [ndimage.correlate(GREY * 1.0, m)[inner].std() for m in (wave_ripple, wave_ripple.T)]
    assert ours["laws_WR"] == pytest.approx(np.mean(spreads))


@pytest.mark.parametrize(("radius", "points"), [(1, 8), (2, 16), (3, 24), (5, 24)])
def test_lbp_is_scikit_images(radius, points):
    codes = feature.local_binary_pattern(GREY, points, radius, "uniform").astype(int)
    band = abs(np.subtract.outer(np.arange(256), np.arange(256))) < 60
    inner = ndimage.binary_erosion(band, np.ones((2 * radius + 1,) * 2))
    for mask, kept in (None, codes.ravel()), (band, codes[inner]):
        expected = np.bincount(kept, minlength=points + 2) / len(kept)
        # Its rounding breaks a few ties the other way.
        np.testing.assert_allclose(
            values(fadm.LBPFeatures(radius), GREY, mask), expected, atol=3e-3
        )


@pytest.mark.parametrize(("cells", "orientations", "height"), [(8, 9, 256), (4, 8, 120)])
def test_hog_is_scikit_images(cells, orientations, height):
    expected = feature.hog(GREY[:height], orientations, (height // cells, 256 // cells), (2, 2))
    ours = values(fadm.HOGFeatures(cells, orientations), GREY[:height])
    np.testing.assert_allclose(ours, expected, atol=1e-5)


@pytest.mark.parametrize(("angles", "masked"), [(4, False), (4, True), (3, False), (1, True)])
def test_gabor_is_opencvs(angles, masked):
    grey, mask = GREY[60:150, 20:170], np.pad(MASK[70:130, 20:150], ((10, 20), (0, 20)))
    mask = mask if masked else np.ones_like(mask)
    seen, expected = np.where(mask, grey, round(grey[mask].mean())).astype(float), []
    for frequency in 0.05, 0.1, 0.2, 0.4:
        size, sigma = (2 * int(1.7 / frequency) + 1,) * 2, 0.56 / frequency
        for angle in np.arange(angles) * np.pi / angles:
            pair = (
                cv2.getGaborKernel(size, sigma, angle, 1 / frequency, 1, p) for p in (0, np.pi / 2)
            )
            magnitude = np.hypot(*(cv2.filter2D(seen, -1, kernel) for kernel in pair))[mask]
            expected += [magnitude.mean(), magnitude.std()]
    ours = values(fadm.GaborFeatures(angles=angles), grey, mask if masked else None)
    np.testing.assert_allclose(ours, expected, rtol=1e-4)


def test_colour_is_plain_numpys():
    ours, pixels = named(fadm.ColourFeatures(), RGB, MASK), RGB[MASK]
    hsv, lab = (cv2.cvtColor(pixels[None], c)[0] for c in (cv2.COLOR_RGB2HSV, cv2.COLOR_RGB2LAB))
    r, g, b = pixels.T.astype(float)
    channels = {
        "green": g,
        "saturation": hsv[:, 1] / 255,
        "L": lab[:, 0] / 2.55,
        "a": lab[:, 1] - 128.0,
    }
    for name, channel in channels.items():
        found = [ours[f"colour_{name}_{moment}"] for moment in ("mean", "std", "skewness")]
        assert found == pytest.approx([channel.mean(), channel.std(), stats.skew(channel)])
    shares = np.histogram(channels["a"].clip(-32, 31), 16, (-32, 32))[0] / len(g)
    assert [ours[f"colour_a_{number}"] for number in range(16)] == pytest.approx(shares)
    joint = np.histogramdd(hsv, (12, 3, 3), [(0, 180), (0, 256), (0, 256)])[0].ravel() / len(g)
    assert [value for name, value in ours.items() if "_hsv_" in name] == pytest.approx(joint)
    spans = np.array([(0, 256), (96, 160), (112, 192)])
    joint = np.histogramdd(lab.clip(spans[:, 0], spans[:, 1] - 1), (4, 8, 8), spans)[0] / len(g)
    assert [value for name, value in ours.items() if "_lab_" in name] == pytest.approx(
        joint.ravel()
    )
    with np.errstate(all="ignore"):
        indices = {
            "exg": (2 * g - r - b) / (r + g + b),
            "exr": (1.4 * r - g) / (r + g + b),
            "exgr": (3 * g - 2.4 * r - b) / (r + g + b),
            "ngrdi": (g - r) / (g + r),
            "gli": (2 * g - r - b) / (2 * g + r + b),
            "vari": np.where(g + r == b, 0, (g - r) / (g + r - b)).clip(-1, 1),
            "mgrvi": (g**2 - r**2) / (g**2 + r**2),
            "rgbvi": (g**2 - r * b) / (g**2 + r * b),
        }
    for name, index in indices.items():
        found = ours[f"colour_{name}_mean"], ours[f"colour_{name}_std"]
        assert found == pytest.approx((index.mean(), index.std()), abs=1e-6)


def test_hues_on_both_sides_of_red_lie_together():
    ours = named(fadm.ColourFeatures(), np.uint8([[[240, 40, 0], [240, 0, 40]]]))  # 10° and 350°.
    assert (ours["colour_hue_mean"], ours["colour_hue_std"]) == pytest.approx((0, 10))


def test_shape_is_scikit_images_and_mahotas():
    leaf = np.ones_like(MASK)
    leaf[0] = False
    shape = fadm.ShapeFeatures(region="lesion")
    row = shape.describe(GREY, leaf=leaf, lesion=MASK & (GREY < 100))
    ours = dict(zip([name[13:] for name in shape.feature_names()], row, strict=True))
    lesion = MASK & (GREY < 100) & leaf
    pieces = measure.regionprops(measure.label(lesion))
    areas = np.array([piece.area for piece in pieces])
    assert ours["count"] == len(pieces) > 20
    assert ours["area"] == pytest.approx(lesion.sum() / leaf.sum())
    assert ours["size_std"] == pytest.approx(areas.std() / leaf.sum())
    outlines = []
    for piece in pieces:
        long, short = np.add(piece.inertia_tensor_eigvals, 1 / 12)
        corners = piece.coords[:, None] + [[0, 0], [0, 1], [1, 0], [1, 1]]
        hull = cv2.contourArea(cv2.convexHull(corners.reshape(-1, 2).astype(np.int32)))
        perimeter = measure.perimeter_crofton(np.pad(piece.image, 1), 4)
        roundness = min(4 * np.pi * piece.area / perimeter**2, 1)
        outlines.append([roundness, 1 - (short / long) ** 0.5, piece.area / hull])
    found = [ours[name] for name in ("roundness", "elongation", "solidity")]
    assert found == pytest.approx(np.average(outlines, axis=0, weights=areas))
    hu = measure.regionprops(lesion.astype(int))[0].moments_hu * [
        1,
        1,
        1,
        1,
        1,
        1,
        -1,
    ]  # Rows first.
    assert [ours[f"hu{number}"] for number in range(1, 8)] == pytest.approx(hu, rel=1e-6, abs=1e-18)
    zernike = values(fadm.ShapeFeatures(), GREY, MASK)[-23:]
    np.testing.assert_allclose(zernike, PEERS["masked"]["Zernike"], atol=1e-8)


@given(scenes)
def test_zones_are_scikit_images_components(drawn):
    grey, mask = drawn[0][..., 0], drawn[1]
    sizes = np.bincount(measure.label((grey // 64 + 1) * mask).ravel())[1:]
    ours = named(fadm.GLSZMFeatures(4), grey, mask)["glszm_large_zone_emphasis"]
    assert ours == pytest.approx(np.mean(sizes**2) if len(sizes) else 0)


@each_family
@settings(max_examples=15)
@given(scenes, st.sampled_from(["leaf", "lesion"]))
def test_no_pixel_outside_the_region_counts(family, drawn, region):
    image, mask = drawn
    changed = np.where(mask[..., None], image, 255 - image)
    rows = [family(region=region).describe(i, leaf=mask, lesion=mask) for i in (image, changed)]
    assert np.isfinite(rows).all()
    np.testing.assert_array_equal(*rows)


@pytest.mark.parametrize("name", ["lbp", "haralick", "glrlm", "glszm", "ngtdm", "laws", "colour"])
@settings(max_examples=10)
@given(scenes)
def test_turning_a_photo_changes_no_invariant_family(name, drawn):
    turned = [np.rot90(array) for array in drawn]
    rows = [values(FAMILIES[name](), *arrays) for arrays in (drawn, turned)]
    np.testing.assert_allclose(*rows, rtol=1e-7, atol=1e-6)


@each_family
def test_an_empty_region_gives_zeros_and_the_least_photo_finite_values(family):
    nothing = np.zeros_like(MASK)
    assert not family(region="lesion").describe(RGB, leaf=MASK, lesion=nothing).any()
    for image in np.uint8([[7]]), RGB[:1, :5], RGB[:5, :1]:
        assert np.isfinite(family().describe(image)).all()


def test_a_flat_region_has_the_documented_values_and_no_black_around_it():
    disc = np.hypot(*np.ogrid[-20:20, -20:20]) < 15
    image = np.where(disc[..., None], np.uint8([80, 80, 80]), np.uint8(0))
    rows = {name: named(family(), image, disc) for name, family in FAMILIES.items()}
    set_columns = {name: {k: v for k, v in row.items() if v} for name, row in rows.items()}
    assert set_columns["lbp"] == {"lbp_r1_8": 1, "lbp_r2_16": 1, "lbp_r3_24": 1}
    assert set_columns["hog"] == set_columns["laws"] == {}
    assert set_columns["ngtdm"] == {"ngtdm_coarseness": 1e6}
    ones = {f"haralick_d1_{name}": 1 for name in ("asm", "correlation", "homogeneity")}
    assert set_columns["haralick"] == ones | {
        "haralick_d1_sum_average": 20,
        "haralick_d1_difference_variance": pytest.approx(10 / 121),
    }
    assert rows["glszm"]["glszm_large_zone_emphasis"] == disc.sum() ** 2
    assert max(list(rows["gabor"].values())[1::2]) < 1e-3
    assert not [name for name in set_columns["colour"] if name.endswith("skewness")]


@pytest.mark.parametrize("name", FAMILIES)
def test_a_family_is_a_transformer_with_its_own_names(name):
    family = pickle.loads(pickle.dumps(clone(FAMILIES[name](size=64))))
    table = family.set_output(transform="pandas").fit_transform([str(PHOTO), RGB])
    assert table.columns.is_unique
    assert table.columns.str.startswith(f"{name}_").all()
    assert f"{table.shape[1]:,} " in family.__doc__.replace("Five", "5").splitlines()[0]
    np.testing.assert_array_equal(table, [family.transform_one(RGB)] * 2)


@pytest.mark.parametrize(
    ("family", "message"),
    [
        (fadm.LBPFeatures(region="spot"), "Unknown region"),
        (fadm.LBPFeatures((1, 1)), "different values"),
        (fadm.LBPFeatures("12"), "A radius must"),
        (fadm.HOGFeatures(1), "cells must"),
        (fadm.GaborFeatures([0.1, 3]), "A frequency must"),
        (fadm.HaralickFeatures(()), "distances takes"),
        (fadm.GLRLMFeatures(257), "levels must"),
        (fadm.ColourFeatures(0), "bins must"),
        (fadm.ShapeFeatures(segmenter=fadm.Preprocessor()), "segmenter must"),
        (fadm.LawsFeatures(segmenter=9), "Unknown method"),
        (fadm.LawsFeatures(size=0), "size must"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_setting_is_refused(family, message):
    with pytest.raises(fadm.InputError, match=message):
        family.transform([RGB])


def test_a_mask_that_would_be_misused_is_refused():
    with pytest.raises(fadm.InputError, match="no effect on the whole photo"):
        fadm.LBPFeatures().describe(RGB, leaf=MASK)
    with pytest.raises(fadm.InputError, match="the image's shape"):
        fadm.LBPFeatures(region="leaf").describe(RGB, leaf=MASK[1:])
