"""Describing a model file to someone who did not train it."""

from collections.abc import Collection
from pathlib import Path

from fadm.report.model_description import file_block, model_blocks
from fadm.support.errors import InputError
from fadm.support.files import PathLike
from fadm.support.printout import Printout
from fadm.trained.files import open_model_file


def describe_model(path: PathLike, *, trusted: Collection[str] = ()) -> str:
    """Describe a model file: its classes, its data, its scores and the software that wrote it.

    The same figures are in a loaded model's ``info``.

    Parameters
    ----------
    path : path
        A model file of this release, or of any earlier one.
    trusted : list of str, optional
        As for `load_model`.

    Returns
    -------
    str
        What ``fadm info`` prints.

    Examples
    --------
    >>> import fadm
    >>> model = fadm.train(fadm.write_leaves("leaves", per_class=3), "texture")
    >>> fadm.save_model(model, "leaves.fadm")
    >>> fadm.describe_model("leaves.fadm").splitlines()[2]
    'Trained on: 18 photos, from leaves'
    """
    blocks = run_info(Path(path), trusted).blocks
    return "\n\n".join(
        block if isinstance(block, str) else block.to_string(index=False) for block in blocks
    )


def run_info(model_file: Path, trusted: Collection[str]) -> Printout:
    """`fadm info`."""
    opened = open_model_file(model_file, trusted, n_jobs=1)
    try:
        return Printout([*model_blocks(opened.model), file_block(*opened)])
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        # Opening a file checks all that its answers rest on, but not this record.
        raise InputError(
            f"The record of training in {model_file} is damaged ({error!r}). Copy the file again."
        ) from error
