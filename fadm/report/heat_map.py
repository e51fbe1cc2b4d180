"""An explanation as a file."""

from fadm.support.drafts import atomic
from fadm.support.files import PathLike
from fadm.trained.explanation import Explanation


def write_heat_map(explanation: Explanation, target: PathLike) -> None:
    """Save the photo beside its map: red regions speak for the label, and blue ones against.

    Parameters
    ----------
    explanation : Explanation
        From `explain`.
    target : path
        The PNG to write.

    Examples
    --------
    >>> import os
    >>> import fadm
    >>> labels = ["healthy", "leaf_blast"] * 3
    >>> photos = [fadm.draw_leaf(name, n).image[::4, ::4] for n, name in enumerate(labels)]
    >>> model = fadm.make_model("border").fit(photos, labels)
    >>> fadm.write_heat_map(fadm.explain(model, photos[0], samples=120), "why.png")
    >>> os.listdir()
    ['why.png']
    """
    with atomic(target) as draft:
        explanation.picture().save(draft, "PNG")
