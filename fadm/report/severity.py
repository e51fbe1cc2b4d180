"""Segmenting a collection: each photo's masks, pictures and diseased share, as files."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from fadm.datasets.dataset import Dataset
from fadm.datasets.folders import OUTPUT_MARK
from fadm.datasets.images import as_rgb, decode, read_bytes
from fadm.datasets.tables import left_out_table, write_table
from fadm.imaging.leaf import diseased_share, leaf_masks
from fadm.imaging.masks import fit_mask, mask_paths, read_mask
from fadm.imaging.segment import check_threshold
from fadm.report.stages import as_picture, photo_window, side_by_side, stage_images
from fadm.support.errors import ImageError, InputError, check_choice
from fadm.support.files import PathLike, atomic, check_outputs, write_text
from fadm.support.parallel import Progress, run_tasks, silent

TABLE, LEFT_OUT = "severity.csv", "left_out.csv"
_MASKS = {"Lesion": "lesion_masks", "Leaf": "leaf_masks", "Mask": "paper_masks"}
_PICTURES = {
    "row": {"Row": "stages"},
    "separate": {
        **{title: title.lower() for title in ("Resized", "Enhanced", "Overlay", "Leaf", "Lesion")},
        "a*": "a_star",
    },
    "none": {},
}
_SHARES = ("diseased_share", "leaf_share", "paper_mask_share")
_MAX_NAME_BYTES = 200


def segment_dataset(
    dataset: Dataset,
    out: PathLike,
    *,
    threshold: str | float = "otsu",
    keep_aspect: bool = False,
    pictures: str = "row",
    n_jobs: int | None = -1,
    progress: Progress = silent,
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Write what `fadm segment` does. Return its table, and the cause for each photo left out."""
    check_threshold(threshold)
    check_choice("kind of pictures", pictures, _PICTURES)
    writer = _Writer(Path(out).absolute(), threshold, keep_aspect, _PICTURES[pictures])
    names = _output_names(dataset.names)
    lesions, leaves = mask_paths(dataset, "mask"), mask_paths(dataset, "leaf_mask")
    writer.prepare(names, [*dataset.input_files(), *filter(None, lesions + leaves)])

    tasks = list(zip(dataset.paths, names, lesions, leaves, strict=True))
    shares, causes = [], {}
    for row, result in enumerate(run_tasks(writer.try_segment, tasks, n_jobs)):
        if isinstance(result, str):
            causes[row] = result
        else:
            shares.append(result)
        progress("Segmenting", row + 1, len(tasks))

    kept = dataset.without(causes)
    written = [name for row, name in enumerate(names) if row not in causes]
    added = pd.DataFrame(shares, columns=_SHARES).assign(
        mask=[f"{_MASKS['Lesion']}/{name}.png" for name in written],
        leaf_mask=[f"{_MASKS['Leaf']}/{name}.png" for name in written],
    )
    carried = [name for name in kept.columns if name.casefold() not in added]
    table = replace(kept, columns=kept.columns[carried]).manifest(writer.out).join(added)
    write_table(table, writer.out / TABLE)
    write_table(left_out_table(kept.left_out), writer.out / LEFT_OUT)
    return table, kept.left_out


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    """Each class's count, and the quartiles of its diseased share, as text."""
    classes = table.groupby("label")
    diseased = classes["diseased_share"]
    shares = {
        "median diseased": diseased.median(),
        "lower quartile": diseased.quantile(0.25),
        "upper quartile": diseased.quantile(0.75),
        "paper's mask": classes["paper_mask_share"].median(),
    }
    summary = pd.DataFrame(shares).map(lambda share: "–" if np.isnan(share) else f"{share:.1%}")
    summary.insert(0, "photos", classes.size().astype(str))
    return summary.reset_index(names="class")


def _output_names(names: Iterable[str]) -> list[str]:
    """Relative names without a suffix, which differ even where case and accents' forms do not."""
    chosen, taken, clashes = [], set(), Counter[str]()
    for name in map(PurePath, names):
        parts = (*name.parent.parts, name.stem)
        if name.is_absolute() or ".." in parts:
            parts = (name.parent.name, name.stem)
        # A folder has no dots, so that it is neither `..` nor the namesake of a picture.
        folders = [_plain(part).replace(".", "_") for part in parts[:-1] if part.strip(".")]
        unique = stem = "/".join([*folders, _plain(parts[-1])])
        while (key := unicodedata.normalize("NFC", unique).casefold()) in taken:
            clashes[stem] += 1
            unique = f"{stem}-{clashes[stem] + 1}"
        taken.add(key)
        chosen.append(unique)
    return chosen


def _plain(part: str) -> str:
    short = part.encode(errors="replace")[:_MAX_NAME_BYTES].decode(errors="ignore")
    return re.sub(r'[<>:"|?*\\\x00-\x1f]|^\.|^$', "_", short)


@dataclass(frozen=True)
class _Writer:
    out: Path
    threshold: str | float
    keep_aspect: bool
    pictures: dict[str, str]

    def prepare(self, names: list[str], inputs: list[str]) -> None:
        """Refuse to touch anything that is not ours, then mark our folders."""
        folders = [self.out / name for name in (*_MASKS.values(), *self.pictures.values())]
        for folder in folders:
            if folder.is_dir() and not (folder / OUTPUT_MARK).exists() and any(folder.iterdir()):
                raise InputError(f"{folder} holds files that fadm did not make. Change --out.")
        targets = [self._target(folder.name, name) for folder in folders for name in names]
        for parent in {*folders, *(target.parent for target in targets)}:
            if not parent.resolve().is_relative_to(self.out.resolve()):
                raise InputError(f"{parent} is a link that leads out of {self.out}. Change --out.")
        check_outputs([*targets, self.out / TABLE, self.out / LEFT_OUT], inputs)
        for folder in folders:
            write_text(folder / OUTPUT_MARK, "fadm made this folder, and reads no class from it.\n")

    def try_segment(self, path: str, name: str, lesion: str, leaf: str) -> list[float] | str:
        """The photo's shares, or why it is left out."""
        try:
            return self._segment(path, name, lesion, leaf)
        except InputError as error:
            return error.cause if isinstance(error, ImageError) else str(error)

    def _segment(self, path: str, name: str, lesion_path: str, leaf_path: str) -> list[float]:
        data = read_bytes(path)
        rgb = as_rgb(decode(data, path))
        shape = _full_shape(data, rgb)
        leaf, lesion = leaf_masks(rgb, read_mask(leaf_path, shape) if leaf_path else None)
        if lesion_path:
            lesion = read_mask(lesion_path, shape)
            leaf = fit_mask(leaf, shape) | lesion
        stages = stage_images(rgb, self.threshold, self.keep_aspect, (leaf, lesion))
        leaf, lesion = fit_mask(leaf, shape), fit_mask(lesion, shape)
        selected = stages["Mask"][..., 0] > 0
        for title, mask in {"Lesion": lesion, "Leaf": leaf, "Mask": selected}.items():
            self._save(_MASKS[title], name, as_picture(mask))
        for title, folder in self.pictures.items():
            picture = side_by_side(stages) if title == "Row" else stages[title]
            self._save(folder, name, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
        paper_share = selected[photo_window(rgb.shape, self.keep_aspect)].mean()
        return [diseased_share(leaf, lesion), np.count_nonzero(leaf) / leaf.size, paper_share]

    def _target(self, folder: str, name: str) -> Path:
        suffix = "jpg" if folder == self.pictures.get("Row") else "png"
        return self.out / folder / f"{name}.{suffix}"

    def _save(self, folder: str, name: str, pixels: np.ndarray) -> None:
        target = self._target(folder, name)
        with atomic(target) as draft:
            draft.write_bytes(cv2.imencode(target.suffix, pixels)[1])


def _full_shape(data: bytes, decoded: np.ndarray) -> tuple[int, int]:
    """The upright photo's height and width. Only a JPEG is decoded at less."""
    height, width = decoded.shape[:2]
    if not data.startswith(b"\xff\xd8"):
        return height, width
    short, long = sorted(Image.open(io.BytesIO(data)).size)
    return (long, short) if height > width else (short, long)
