"""Drawing why a saved model gave its answer."""

from pathlib import Path

from fadm.datasets.legends import read_legend
from fadm.engine.photo import Photo
from fadm.report.heat_map import write_heat_map
from fadm.report.model_printouts import explanation_printout
from fadm.support.errors import InputError
from fadm.support.outputs import claim_file
from fadm.support.parallel import Work
from fadm.support.printout import Printout
from fadm.trained.explanation import explain
from fadm.trained.files import load_model


def run_explain(
    model_file: Path,
    image: Path,
    out: Path,
    *,
    label: str | None,
    masks: dict[str, str],
    covariates: str,
    legend: Path | None,
    trusted: list[str],
    seed: int,
    work: Work,
) -> Printout:
    """`fadm explain`. The `masks` are files, by their manifest column."""
    output = claim_file("explain", out, [model_file, image, legend, *masks.values()])
    if out.suffix.casefold() != ".png":
        raise InputError(f"The heat map is a PNG, so --out must end in .png, unlike {out}.")
    model = load_model(model_file, trusted=trusted, n_jobs=work.n_jobs)
    photo = Photo(image, masks, legend=read_legend(legend))
    pairs = (pair.partition("=") for pair in covariates.split(",") if pair)
    cells = {name.strip(): value.strip() for name, _, value in pairs}
    explanation = explain(
        model, photo, covariates=cells, label=label, random_state=seed, progress=work.progress
    )
    with output.writing() as draft:
        write_heat_map(explanation, draft / out.name)
    return explanation_printout(explanation, image, out)
