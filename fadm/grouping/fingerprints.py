"""Knowing a model's training photos again, from a record that holds none of their pixels."""

from typing import NamedTuple, Self

import numpy as np
import scipy

from fadm.grouping.alignment import align
from fadm.grouping.candidates import KeypointIndex
from fadm.grouping.evidence import agreement
from fadm.grouping.scenes import TABLES_A_ROUND
from fadm.grouping.signature import KEYPOINTS, SIGNATURE

MOST_WITH_KEYPOINTS = 8192
"""At 8 KB each. Of the other photos, copies are known unless they are cropped or turned."""
_KEYPOINT_BYTES = int(SIGNATURE.fields["thumbnail"][1])  # type: ignore[index]
_FREQUENCIES = np.triu_indices(24)
_MOVED = ((30, 0.0), (20, 0.15), (12, 0.25))
"""Each is enough: the least agreeing keypoints, and their share."""
_SAME, _LIKE, _RIVALS = 0.985, 0.9, 10
_BLOCK = 512
_STEPS = 255
"""In a stored spectrum's unit. No value of a real photo's nears a half."""


class Fingerprints(NamedTuple):
    """Signatures less their thumbnails, and the thumbnails' spectra less their phases."""

    keypoints: np.ndarray
    spectra: np.ndarray

    @classmethod
    def of(cls, signatures: np.ndarray) -> Self:
        """From the rows of `SceneSignature`."""
        kept = np.linspace(0, len(signatures) - 1, min(len(signatures), MOST_WITH_KEYPOINTS))
        keypoints = signatures[kept.astype(int), :_KEYPOINT_BYTES]
        return cls(keypoints, _in_bytes(_spectra(signatures)))

    def check(self) -> None:
        """The kernels check no bounds, so a file's record must be sound."""
        if self.keypoints.dtype != np.uint8 or (self._records()["count"] > KEYPOINTS).any():
            raise ValueError("its fingerprints are damaged")
        if self.spectra.shape[1:] != (len(_FREQUENCIES[0]) - 1,):
            raise ValueError("its fingerprints are damaged")

    def joined(self, other: "Fingerprints") -> "Fingerprints":
        spectra = np.concatenate([_in_bytes(self.spectra), _in_bytes(other.spectra)])
        return Fingerprints(np.concatenate([self.keypoints, other.keypoints]), spectra)

    def recognise(self, signatures: np.ndarray) -> np.ndarray:
        """Whether each row is of a recorded photo, a copy of one, or a shot of its scene."""
        known = self._by_spectrum(_spectra(signatures))
        new = np.ascontiguousarray(signatures).view(SIGNATURE)[:, 0]
        both, first = np.concatenate([self._records(), new], dtype=SIGNATURE), len(self.keypoints)
        rows = np.arange(len(both))
        sides, index = (rows >= first).astype(np.int32), KeypointIndex(both, rows)
        for turn in range(2):
            tables = range(turn * TABLES_A_ROUND, (turn + 1) * TABLES_A_ROUND)
            for ours, theirs in np.sort(index.pairs(sides, tables, skip_fixed=turn > 0)).tolist():
                if not known[theirs - first]:
                    known[theirs - first] = _agree(both[ours], both[theirs])
        return known

    def _records(self) -> np.ndarray:
        rows = np.zeros((len(self.keypoints), SIGNATURE.itemsize), np.uint8)
        rows[:, :_KEYPOINT_BYTES] = self.keypoints
        return rows.view(SIGNATURE)[:, 0]

    def _by_spectrum(self, spectra: np.ndarray) -> np.ndarray:
        """Plain subjects are all alike, so a looser match must also stand out from its rivals."""
        recorded, known = _in_bytes(self.spectra) / np.float32(_STEPS), []
        for block in np.split(spectra, range(_BLOCK, len(spectra), _BLOCK)):
            gaps = 1 - block @ recorded.T
            rival = min(_RIVALS, len(recorded) - 1)
            best, usual = gaps.min(axis=1), np.partition(gaps, rival, axis=1)[:, rival]
            known.append(best < np.clip(0.4 * usual, 1 - _SAME, 1 - _LIKE))
        return np.concatenate(known)


def _spectra(signatures: np.ndarray) -> np.ndarray:
    """The same at any stretch, flip or quarter turn, and of about unit length."""
    thumbnails = np.ascontiguousarray(signatures).view(SIGNATURE)["thumbnail"][:, 0]
    strengths = np.abs(scipy.fft.dctn(thumbnails.astype(np.float32), axes=(1, 2), norm="ortho"))
    rows, columns = _FREQUENCIES
    evened = (strengths[:, rows, columns] + strengths[:, columns, rows]) * np.hypot(rows, columns)
    spectra = np.sqrt(evened[:, 1:], dtype=np.float32)
    spectra -= spectra.mean(axis=1, keepdims=True)
    return spectra / np.sqrt(np.square(spectra).sum(axis=1, keepdims=True) + 1)


def _in_bytes(spectra: np.ndarray) -> np.ndarray:
    """Files of format 2 hold floats."""
    if spectra.dtype == np.int8:
        return spectra
    return np.rint(spectra.astype(np.float32) * _STEPS).clip(-127, 127).astype(np.int8)


def _agree(first: np.void, second: np.void) -> bool:
    if first["digest"] == second["digest"]:
        return True
    affine, ours, theirs = align(first, second, False)
    if len(ours) < _MOVED[-1][0]:
        return False
    share, in_place, spreads = agreement(first, second, affine, ours, theirs)
    if in_place:  # A stamp or a fixed background does that too.
        return share >= 0.4 and min(spreads) >= 0.55
    return any(len(ours) >= count and share >= least for count, least in _MOVED)
