"""Checking a dataset for what would make its scores mislead."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import fadm
from fadm.datasets.classes import ClassMap
from fadm.datasets.labels import check_classes
from fadm.datasets.loading import Data
from fadm.datasets.sources import SOURCE
from fadm.datasets.target_column import Order
from fadm.evaluation.audit import (
    COLOUR,
    SCORE_COLUMNS,
    Audit,
    class_balance,
    find_leaks,
    scene_table,
    scenes_cut_by_groups,
    scenes_with_several,
    score_table,
)
from fadm.evaluation.row_building import make_rows
from fadm.evaluation.row_inputs import with_inputs
from fadm.evaluation.rows import Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.sampling import make_samples
from fadm.evaluation.scoring import score_rows
from fadm.evaluation.splits import check_splits, make_splits
from fadm.evaluation.study import Study
from fadm.evaluation.suspects import SUSPECTS, rank_suspects
from fadm.report.audit import AUDIT_FILES, audit_contents, audit_printout
from fadm.report.folder import write_files
from fadm.report.notes import sentences
from fadm.support.errors import InputError
from fadm.support.notes import Note
from fadm.support.outputs import claim_folder
from fadm.support.parallel import Progress, Work, silent
from fadm.support.printout import Printout
from fadm.support.seeds import RandomState, as_seed


def audit(
    dataset: Data,
    model: str = COLOUR,
    *,
    target: str | None = None,
    task: str | None = None,
    order: Order = None,
    classes: ClassMap = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> Audit:
    """Find copies, conflicting labels, leaks and shortcuts. No file is changed.

    Parameters
    ----------
    dataset : Dataset, path, DataFrame, (images, labels), or list of them
        Photos without labels get the checks that need none.
    model : str, default="colour"
        The model that measures what a random split adds, and that ranks suspect labels: any name of
        `make_model`.
    target : str, optional
        The column to predict, in place of ``label``.
    task : {"classes", "grades", "numbers"}, optional
        What that column holds. It is never guessed: the default is "classes", or a Dataset's own.
    order : list or str, optional
        The grades from the lowest to the highest, or the order in which to list classes.
    classes : path or dict, optional
        A class map, as for `load_dataset`.
    random_state : int, RandomState or None, default=0
        Draws the folds.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.
    progress : callable, optional
        Called with a stage's name, the work done and the work in all.

    Returns
    -------
    Audit
        `write_audit` writes its tables and its report.

    Examples
    --------
    >>> import fadm, shutil
    >>> _ = fadm.write_leaves("leaves", per_class=3)
    >>> _ = shutil.copy("leaves/healthy/0000.png", "leaves/healthy/copy.png")
    >>> fadm.audit("leaves")
    Audit(19 images in 18 groups)
    """
    seed, work = as_seed(random_state), Work(n_jobs, cache, progress)
    study = Study(
        {model: model, "border": "border"}, target=target, task=task, order=order, seed=seed
    )
    loaded = study.load(dataset, classes=classes, features=False, labelled=False)
    if not loaded.declared.is_numeric:
        check_classes(loaded.labels)
    study = study.on(loaded)
    rows = make_rows(study, loaded.target, work)
    rows = with_inputs(rows, loaded, work) if all(loaded.labels) else []
    samples = make_samples(loaded, rows, study, work)

    prepared, scenes = samples.dataset, scene_table(samples)
    scores, suspects, score_notes = _scores(rows, samples, study, work)
    # An audit has a finding of its own for groups that share a scene.
    notes = [note for note in samples.notes if note.kind != "groups_joined"]
    return Audit(
        dataset=prepared,
        balance=class_balance(prepared),
        conflicts=scenes_with_several(scenes[scenes["label"] != ""], "label"),
        leaks=find_leaks(prepared),
        split_scenes=scenes_cut_by_groups(scenes),
        scores=scores,
        settings={
            "data": prepared.name or None,
            "model": model,
            "seed": seed,
            "n_images": len(prepared),
            "n_groups": len(set(samples.groups)),
            "versions": {"fadm": fadm.__version__},
        },
        notes=sentences([*notes, *score_notes]),
        shared_scenes=scenes_with_several(scenes, SOURCE),
        suspects=suspects,
        scorer=study.scorer,
    )


def run_audit(
    data: list[Path],
    out: Path,
    options: dict[str, Any],
    *,
    model: str,
    seed: int,
    classes: Path | None,
    legend: Path | None,
    work: Work,
) -> Printout:
    """`fadm audit`. The `options` say what the target is."""
    dataset = Study(**options).load(data, classes=classes, features=False, labelled=False)
    dataset = dataset.with_legend(legend)
    output = claim_folder("audit", out, AUDIT_FILES, [*dataset.input_files(), classes, legend])
    found = audit(dataset, model, random_state=seed, **vars(work))
    with output.writing() as draft:
        write_files(draft, audit_contents(found, out))
    return audit_printout(found, out)


def _scores(
    rows: list[Row], samples: Samples, study: Study, work: Work
) -> tuple[pd.DataFrame, pd.DataFrame, list[Note]]:
    """The scores on grouped and on random folds, and the suspect labels."""
    try:
        check_splits(study, samples.dataset)
    except InputError as error:  # The other checks hold for data that is too small to score.
        notes = [Note("not_scored", cause=str(error))]
        return pd.DataFrame(columns=SCORE_COLUMNS), pd.DataFrame(columns=SUSPECTS), notes
    grouped = score_rows(rows, samples, make_splits(study, samples)[0], study, work)
    leaky = replace(study, protocol="random", folds=grouped.settings["n_folds"])
    random = score_rows(rows[:1], samples, make_splits(leaky, samples)[0], leaky, work)
    answers = [run.held_out[rows[0].name].answers for run in (grouped, random)]
    return score_table(grouped, random), rank_suspects(answers, samples), []
