"""Checking a dataset for what would make its scores mislead."""

from dataclasses import replace

import pandas as pd

import fadm
from fadm.datasets.classes import ClassMap
from fadm.datasets.dataset import Dataset
from fadm.datasets.images import WORKING_SIZE
from fadm.datasets.loading import Data
from fadm.datasets.sources import SOURCE, UNGROUPED
from fadm.evaluation.audit import COLOUR, Audit
from fadm.evaluation.design import Design
from fadm.evaluation.rows import Question
from fadm.evaluation.study import Study, prepare
from fadm.evaluation.suspects import SUSPECTS, rank_suspects
from fadm.evaluation.uncertainty import GroupScores, paired_test
from fadm.models.catalogue import MODELS, make_model
from fadm.models.variants import split_name
from fadm.support.errors import InputError, check_choice
from fadm.support.parallel import Progress, Work, silent
from fadm.support.seeds import RandomState, as_seed
from fadm.workflows.compare import run_study

_SCORES = ["model", "protocol", "accuracy", "accuracy_low", "accuracy_high"]
_GAIN = ["gain", "gain_low", "gain_high", "p_value"]


def audit(
    dataset: Data,
    model: str = COLOUR,
    *,
    classes: ClassMap = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> Audit:
    """Find copies, conflicting labels, leaks and shortcuts. No file is changed.

    Parameters
    ----------
    dataset : Dataset, path, or list of them
        Photos without labels get the checks that need none.
    model : str, default="colour"
        The model that measures what a random split adds, and that ranks suspect labels: a quick
        colour histogram, or a name of `make_model`.
    classes : path or dict, optional
        A class map, as for `load_dataset`.
    random_state : int, RandomState or None, default=0
        Draws the folds.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.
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
    check_choice("model", split_name(model)[0], (COLOUR, *MODELS))
    seed = as_seed(random_state)
    design, work = Design(seed=seed), Work(n_jobs, cache, progress)
    whole_image = {"features__extractor__width": WORKING_SIZE // 2}
    chosen = make_model("border").set_params(**whole_image) if model == COLOUR else model
    study = prepare(
        dataset,
        Question({model: chosen, "border": "border"}),
        design,
        work,
        classes=classes,
        audit=True,
    )
    dataset, given = study.dataset, study.scenes if study.given is None else study.given
    table = dataset.table()[["path", "label"]].assign(scene=study.scenes, group=given)
    table[SOURCE] = dataset.columns[SOURCE] if dataset.sources else ""
    # Groups never span sources, so a scene counts as cut only within one.
    within = table.assign(scene=table[SOURCE] + ":" + table["scene"]) if dataset.sources else table
    within = within[~within["group"].str.contains(UNGROUPED)]
    scores, suspects, notes = _scores(study, design, work)
    return Audit(
        dataset,
        _balance(dataset),
        _scenes_with_several(table[table["label"] != ""], "label"),
        _leaks(dataset),
        _scenes_with_several(within, "group"),
        scores,
        {
            "data": dataset.name or None,
            "model": model,
            "seed": seed,
            "n_images": len(dataset),
            "n_groups": len(set(dataset.column("group"))),
            "versions": {"fadm": fadm.__version__},
        },
        study.notes + notes,
        _scenes_with_several(table, SOURCE),
        suspects,
    )


def _balance(dataset: Dataset) -> pd.DataFrame:
    by_class = dataset.table().query("label != ''").groupby("label")["group"]
    columns = {
        "images": by_class.size(),
        "share": by_class.size() / len(dataset),
        "groups": by_class.nunique(),
        "largest_group": by_class.value_counts().groupby("label").max(),
    }
    return pd.DataFrame(columns).reset_index()


def _scenes_with_several(table: pd.DataFrame, column: str) -> pd.DataFrame:
    mixed = table[table.groupby("scene")[column].transform("nunique") > 1]
    return mixed[["scene", "path", column]].sort_values(["scene", column], ignore_index=True)


def _leaks(dataset: Dataset) -> pd.DataFrame:
    table = dataset.table()
    table["split"] = table.get("split", "")
    table["order"] = table["split"].map({"train": 0, "valid": 1, "test": 2})
    table = table.dropna(subset="order").sort_values("order", kind="stable")
    earliest = table.groupby("group")[["path", "split", "order"]].transform("first")
    table = table.assign(seen_as=earliest["path"], seen_in=earliest["split"])
    leaked = table[table["order"] > earliest["order"]]
    return leaked[["path", "split", "label", "seen_as", "seen_in"]].reset_index(drop=True)


def _scores(
    study: Study, design: Design, work: Work
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    try:
        grouped = run_study(study, design, work)
    except InputError as error:
        empty = pd.DataFrame(columns=_SCORES), pd.DataFrame(columns=SUSPECTS)
        return *empty, [f"No accuracy was measured. {error}"]
    leaking = replace(design, protocol="random", folds=grouped.settings["folds"])
    random = run_study(study.of([0]), leaking, work)
    answers = [run.predictions.head(len(study.dataset)) for run in (grouped, random)]
    # Two draws of folds differ by luck too, and a test by group tells a leak from that.
    honest, leaky = (_group_scores(table) for table in answers)
    gain = paired_test(leaky, honest)
    parts = [
        run.results.assign(protocol=run.settings["protocol"])[_SCORES] for run in (grouped, random)
    ]
    parts[1] = parts[1].assign(**dict(zip(_GAIN, gain, strict=True)))
    return pd.concat(parts, ignore_index=True), rank_suspects(answers, study.scenes), []


def _group_scores(answers: pd.DataFrame) -> GroupScores:
    correct = (answers["label"] == answers["predicted"]).to_numpy()
    return GroupScores.of(correct, answers["fold"].to_numpy(), pd.factorize(answers["group"])[0])
