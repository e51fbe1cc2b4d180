"""Our masks against drawn ones and published severities, beside the peers of severity_baseline.py.

python benchmarks/severity.py agreement data/masks/coffee.csv ...
python benchmarks/severity.py strokes data/masks/coffee.csv ...
python benchmarks/severity.py rated data/rated/bean.csv ...
python benchmarks/severity.py sheets data/scans.csv data/healthy.csv
python benchmarks/severity.py speed data/masks/coffee.csv data/rated/bean/samples
python benchmarks/severity.py scan

A manifest of masks has `path,drawing,split`. Segmenters are taught on its `train` rows, and scored
on its `test` rows. Ours work on the files as they are, and their masks are shrunk for scoring.
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import severity_baseline as peers
from measuring import FADM, print_row, run
from PIL import Image
from threadpoolctl import threadpool_limits

import fadm
from fadm.datasets.synthetic import draw_leaf
from fadm.severity.agreement import concordance
from fadm.severity.lessons import TeachingPhoto
from fadm.severity.strokes import STROKE_COLOURS

COFFEE = {"#000000": "backdrop", "#00b000": "leaf", "#aa5500": "leaf", "#ff0000": "lesion"}


def teach(manifest, folder):
    rows = pd.read_csv(manifest).query("split == 'train'")
    files = rows[["path", "drawing"]].map(lambda name: Path(manifest).absolute().parent / name)
    files.rename(columns={"drawing": "mask"}).to_csv(folder / "train.csv")
    return fadm.teach(
        folder / "train.csv", legend=COFFEE if "coffee" in str(manifest) else None, n_jobs=1
    )


def agreement(folder, *manifests):
    print_row("Set", "Segmenter", "Lesion IoU", "Concordance", "Error (points)", "Leaf IoU")
    for manifest in map(Path, manifests):
        rows, data = pd.read_csv(manifest), list(peers.load(manifest))
        paths = [manifest.parent / name for name in rows.query("split == 'test'")["path"]]
        train, test = ([row[1:] for row in data if row[0] == part] for part in ("train", "test"))
        found = {}
        for name, masks in ("default", fadm.leaf_masks), ("taught", teach(manifest, folder).masks):
            found[name] = [[peers.shrink(mask) for mask in masks(path)] for path in paths]
        for peer in peers.PEERS:
            segment = peers.teach(peer, train)
            found[f"{peer} peer"] = [segment(row[0]) for row in test]
        for name, masks in found.items():
            print_row(manifest.stem, name, *peers.score([row[1:] for row in test], masks).values())


def simulated_strokes(leaf, lesion, random):
    """Four straight strokes a part, a sixth of the photo long, cut short of the part's edge."""
    layer, side = np.zeros((*lesion.shape, 4), np.uint8), max(lesion.shape)
    for colour, part in zip(STROKE_COLOURS, (~leaf, leaf & ~lesion, lesion), strict=True):
        inner = cv2.erode(part.view(np.uint8), np.ones((3, 3), np.uint8))
        pen, places = np.zeros_like(inner), np.argwhere(inner)[:, ::-1]
        for middle in random.choice(places, 4) if len(places) else ():
            angle = random.uniform(0, np.pi)
            half = 0.08 * side * np.array([np.cos(angle), np.sin(angle)])
            ends = np.int32([middle - half, middle + half]).tolist()
            cv2.line(pen, *ends, 1, max(side // 150, 2))
        layer[(pen & inner) > 0] = (*colour, 255)
    return layer


def painted(manifest, folder, first=0):
    """Five training photos with strokes, as a manifest, and as the peers' photos and layers."""
    rows = pd.read_csv(manifest).query("split == 'train'")[first : first + 5]
    table, examples, random = [], [], np.random.default_rng(first)
    for number, row in enumerate(rows.itertuples()):
        path = Path(manifest).absolute().parent / row.path
        leaf, lesion = peers.read_drawing(Path(manifest).parent / row.drawing)
        # Where no outline was drawn, the background is what the default finds.
        leaf = fadm.leaf_masks(path)[0] | lesion if leaf is None else leaf
        layer = simulated_strokes(peers.shrink(leaf), peers.shrink(lesion), random)
        Image.fromarray(layer).save(folder / f"{number}.png")
        table.append({"path": path, "strokes": f"{number}.png"})
        examples.append((peers.shrink(np.asarray(Image.open(path).convert("RGB"))), layer))
    pd.DataFrame(table).to_csv(folder / "painted.csv", index=False)
    return folder / "painted.csv", examples


def forest_on_strokes(examples):
    describe, forest = peers.PEERS["forest"]
    rows = [describe(photo)[layer[..., 3] > 0] for photo, layer in examples]
    parts = [layer[layer[..., 3] > 0][:, 2::-1].argmax(axis=1) for _, layer in examples]
    forest.fit(np.concatenate(rows), np.concatenate(parts))

    def segment(photo):
        described = describe(photo)
        found = forest.predict(described.reshape(-1, described.shape[2])).reshape(photo.shape[:2])
        return found != peers.BACKDROP, found == peers.LESION

    return segment


def strokes(folder, *manifests):
    """Ours is taught four times, on other photos each time, and the forest on the first five."""
    print_row("Set", "Segmenter", "Lesion IoU", "Concordance", "Error (points)", "Leaf IoU")
    for manifest in map(Path, manifests):
        test = [row[1:] for row in peers.load(manifest) if row[0] == "test"]
        paths = pd.read_csv(manifest).query("split == 'test'")["path"]
        taught = [fadm.teach(painted(manifest, folder, k)[0], n_jobs=1) for k in (0, 5, 10, 15)]
        found = {}
        for path in paths:
            photo = TeachingPhoto.of(manifest.parent / path)
            answers = {"default": photo.default}
            answers |= {
                f"strokes {k}": each.judge(photo).leaves for k, each in enumerate(taught, 1)
            }
            for name, leaves in answers.items():
                masks = peers.shrink(leaves.leaf), peers.shrink(leaves.lesion)
                found.setdefault(name, []).append(masks)
        forest = forest_on_strokes(painted(manifest, folder)[1])
        found["forest peer"] = [forest(row[0]) for row in test]
        for name, masks in found.items():
            print_row(manifest.stem, name, *peers.score([row[1:] for row in test], masks).values())


def rated(folder, *manifests):
    """Through `segment`. A manifest has `path,severity,pliman`, and NAME/samples lies beside it."""
    print_row("Set", "Segmenter", "Concordance", "Error (points)", "Doubtful")
    for manifest in map(Path, manifests):
        taught = fadm.teach(samples=manifest.with_suffix("") / "samples")
        for name, segmenter in ("default", None), ("samples", taught):
            photos = fadm.segment(manifest, segmenter=segmenter, n_jobs=1).photos
            doubtful = (photos["doubt"] != "").sum()
            print_row(
                manifest.stem, name, *_against(photos, 100 * photos["diseased_share"]), doubtful
            )
        print_row(manifest.stem, "pliman", *_against(photos, photos["pliman"]), "")


def _against(photos, percentages):
    true, got = photos["severity"].to_numpy(float), percentages.to_numpy(float)
    return f"{concordance(true, got):.3f}", f"{np.abs(true - got).mean():.2f}"


def sheets(folder, scans, healthy):
    """`scans` has `path,leaves`, and `healthy` has `path,setting`."""
    found = fadm.segment(scans, n_jobs=1).photos["n_leaves"]
    print_row("Sheets with the right count", f"{(found == pd.read_csv(scans).leaves).sum()}")
    print_row("Healthy leaves", "Photos", "Without doubt", "Of those, over 1%")
    for setting, photos in fadm.segment(healthy, n_jobs=1).photos.groupby("setting"):
        sure = photos[photos["doubt"] == ""]
        print_row(setting, len(photos), len(sure), (sure["diseased_share"] > 0.01).sum())


def cpu_seconds(function, *arguments):
    began = time.process_time()
    return function(*arguments), time.process_time() - began


def speed(folder, manifest, samples):
    """On one core, with the photos at the peers' 512 pixels. Our teaching also reads the files."""
    cv2.setNumThreads(1)
    data = list(peers.load(manifest))
    train, test = ([row[1:] for row in data if row[0] == part] for part in ("train", "test"))
    fadm.leaf_masks(test[0][0])
    with threadpool_limits(1):
        (forest, theirs), (taught, ours) = (
            cpu_seconds(peers.teach, "forest", train),
            cpu_seconds(teach, manifest, folder),
        )
        print_row("Job", "Forest", "fadm", "Ratio")
        print_row("Teaching on 20 (s)", f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.1f}×")
        theirs, ours = (
            1000 / 30 * cpu_seconds(list, map(segment, [row[0] for row in test[:30]]))[1]
            for segment in (forest, taught.masks)
        )
        print_row("A photo (ms)", f"{theirs:.0f}", f"{ours:.0f}", f"{theirs / ours:.1f}×")
        lessons, examples = painted(manifest, folder)
        theirs = cpu_seconds(forest_on_strokes, examples)[1]
        ours = cpu_seconds(lambda: fadm.teach(lessons, n_jobs=1))[1]
        print_row("Strokes on 5 (s)", f"{theirs:.1f}", f"{ours:.1f}", f"{theirs / ours:.1f}×")
        print_row(
            "Samples (s)", "", f"{cpu_seconds(lambda: fadm.teach(samples=samples))[1]:.1f}", ""
        )


def scan(folder):
    """Six synthetic leaves on an A4 page at 600 dpi."""
    page = np.full((7016, 4960, 3), 245, np.uint8)
    for k in range(6):
        image, leaf, _ = draw_leaf("brown_spot", k, "white")
        place = page[200 + k // 2 * 2250 :][:2100, 200 + k % 2 * 2400 :][:, :2100]
        inside = cv2.resize(leaf.view(np.uint8) * 255, (2100, 2100)) > 127
        place[inside] = cv2.resize(image, (2100, 2100))[inside]
    for name in ("scan.jpg", "scan.tif"):
        Image.fromarray(page).save(folder / name, dpi=(600, 600))
        seconds, megabytes, _ = min(
            run(*FADM, "segment", folder / name, "--out", folder / "out") for _ in range(3)
        )
        print_row(
            name,
            f"{seconds:.1f} s",
            f"{megabytes:.0f} MB",
            f"{len(pd.read_csv(folder / 'out/leaves.csv'))} leaves",
        )


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (agreement, strokes, rated, sheets, speed, scan)}
    with tempfile.TemporaryDirectory() as scratch:
        jobs[sys.argv[1]](Path(scratch), *sys.argv[2:])
