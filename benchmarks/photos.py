"""Manifests of so many photos, as they are or as a phone would take them."""

import cv2
import numpy as np
import pandas as pd

from fadm import load_dataset


def sample(manifest, folder, count=None, phone=False):
    """Evenly spread photos. A `phone`'s are enlarged to 12 megapixels, with a sensor's noise."""
    dataset = load_dataset(manifest)
    count = min(count or len(dataset), len(dataset))
    if (target := folder / f"{'phone' if phone else 'plain'}-{count}.csv").exists():
        return target
    dataset = dataset.subset(np.linspace(0, len(dataset) - 1, count).astype(int))
    table = dataset.manifest(folder).filter(["path", "label", "group"])
    if phone:
        noise = np.random.default_rng(0).integers(-4, 5, (3000, 4000, 3), np.int8)
        table["path"] = [f"{target.stem}-{number}.jpg" for number in range(count)]
        for path, name in zip(dataset.paths, table["path"], strict=True):
            large = cv2.resize(cv2.imread(path), (4000, 3000), interpolation=cv2.INTER_CUBIC)
            noisy = cv2.add(large, noise, dtype=cv2.CV_8U)
            cv2.imwrite(str(folder / name), noisy, [cv2.IMWRITE_JPEG_QUALITY, 92])
    table.to_csv(target, index=False)
    return target


def ten_times(manifest, folder):
    """Each photo, and nine copies of it that are turned, mirrored or brighter."""
    table = load_dataset(manifest).manifest(folder).filter(["path", "label", "group"])
    tables = [table]
    for copy in range(1, 10):
        names = [f"copy-{copy}-{number}.jpg" for number in range(len(table))]
        for path, name in zip(table["path"], names, strict=True):
            photo = np.rot90(cv2.imread(str(folder / path)), copy)[:: -1 if copy >= 4 else 1]
            cv2.imwrite(str(folder / name), cv2.convertScaleAbs(photo, alpha=1 + copy / 100))
        tables.append(table.assign(path=names))
    pd.concat(tables).to_csv(target := folder / "ten-times.csv", index=False)
    return target
