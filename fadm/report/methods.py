"""What a comparison did, as a paper's methods section."""

import re
from collections import Counter
from collections.abc import Iterator

from sklearn.base import BaseEstimator

from fadm.engine.stage import LOCAL_SETTINGS
from fadm.evaluation.comparison import SETTING, Comparison
from fadm.models.parts import all_parts, live_steps, settings_of
from fadm.models.tuned import INNER_FOLDS, TunedClassifier
from fadm.models.variants import TUNED
from fadm.report.tables import markdown_text
from fadm.report.text import count, leak_warning, listed, private_text

_SOURCES = {
    "Breiman 2001": "Breiman, L. (2001). Random forests. Machine Learning 45, 5–32.",
    "Clopper and Pearson 1934": "Clopper, C. J. and Pearson, E. S. (1934). The use of confidence "
    "or fiducial limits illustrated in the case of the binomial. Biometrika 26, 404–413.",
    "Cortes and Vapnik 1995": "Cortes, C. and Vapnik, V. (1995). Support-vector networks. Machine "
    "Learning 20, 273–297.",
    "Cover and Hart 1967": "Cover, T. and Hart, P. (1967). Nearest neighbor pattern "
    "classification. IEEE Transactions on Information Theory 13, 21–27.",
    "Haralick et al. 1973": "Haralick, R. M., Shanmugam, K. and Dinstein, I. (1973). Textural "
    "features for image classification. IEEE Transactions on Systems, Man, and Cybernetics 3, "
    "610–621.",
    "Holm 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6, 65–70.",
    "Huang et al. 2006": "Huang, G.-B., Zhu, Q.-Y. and Siew, C.-K. (2006). Extreme learning "
    "machine: theory and applications. Neurocomputing 70, 489–501.",
    "Huang et al. 2012": "Huang, G.-B., Zhou, H., Ding, X. and Zhang, R. (2012). Extreme learning "
    "machine for regression and multiclass classification. IEEE Transactions on Systems, Man, and "
    "Cybernetics B 42, 513–529.",
    "Pedregosa et al. 2011": "Pedregosa, F. et al. (2011). Scikit-learn: machine learning in "
    "Python. Journal of Machine Learning Research 12, 2825–2830.",
    "Prity et al. 2025": "Prity, F. S., Raquib, M., Murad, S. A., Rafi, M. J., Bhuiyan, M. K. and "
    "Bairagi, A. K. (2025). Neural network-based study for rice leaf disease recognition and "
    "classification: a comparative analysis between feature-based model and direct imaging model. "
    "arXiv:2507.02322.",
    "Schölkopf et al. 1998": "Schölkopf, B., Smola, A. and Müller, K.-R. (1998). Nonlinear "
    "component analysis as a kernel eigenvalue problem. Neural Computation 10, 1299–1319.",
}
_STEPS = {
    "LabSegmenter": "segmentation on the a\\* channel of CIELAB",
    "MaskedFeatures": "the data's own masks",
    "PaperFeatures": "texture, co-occurrence (Haralick et al. 1973), grey-level difference, "
    "Fourier or wavelet features (Prity et al. 2025)",
    "ProjectedPixels": "randomly projected grey pixels",
    "PlusFeatures": "colour and texture features of the scene and its lesions",
    "BorderFeatures": "a histogram of the image's edge, as a check for shortcuts in the backdrop",
    "PretrainedFeatures": "a frozen pretrained network",
    "Standardizer": "standardisation",
    "PCAReducer": "principal components",
    "KPCAReducer": "kernel principal components (Schölkopf et al. 1998)",
    "SparseAutoencoder": "a sparse autoencoder",
    "StackedAutoencoder": "a stacked autoencoder",
    "FeatureSelector": "feature selection",
    "ELMClassifier": "an extreme learning machine (Huang et al. 2006)",
    "KernelELMClassifier": "a kernel extreme learning machine (Huang et al. 2012)",
    "TwoViewClassifier": "a pair of kernel extreme learning machines (Huang et al. 2012)",
    "SVMClassifier": "a support vector machine with an RBF kernel (Cortes and Vapnik 1995)",
    "ForestClassifier": "a random forest (Breiman 2001)",
    "KNNClassifier": "distance-weighted nearest neighbours (Cover and Hart 1967)",
    "CNNClassifier": "a convolutional network",
    "DenseClassifier": "a dense network",
}
_SOFTWARE = {"python": "Python", "opencv": "OpenCV", "numpy": "NumPy", "scipy": "SciPy"}


def methods(comparison: Comparison) -> str:
    """Markdown: one paragraph, every row's settings, and the references that it cites."""
    saved = "n_seen" in comparison.settings
    design = _saved(comparison) if saved else [*_folds(comparison), *_models(comparison)]
    sentences = [*_data(comparison), *design, *_statistics(comparison), _software(comparison)]
    text = " ".join(filter(None, sentences))
    cited = [source for key, source in _SOURCES.items() if key in text]
    parts = ["# Methods", text, *_settings(comparison), "## References", *cited]
    return "\n\n".join(parts) + "\n"


def _data(comparison: Comparison) -> Iterator[str]:
    dataset, settings = comparison.dataset, comparison.settings
    noun = "image" if dataset.features is None else "row"
    sizes = [
        f"{markdown_text(n)} ({size:,})" for n, size in sorted(Counter(dataset.labels).items())
    ]
    origin = f" from {markdown_text(dataset.name)}" * bool(dataset.name)
    yield f"The data were {count(len(dataset), noun)}{origin}, in {len(sizes)} classes:"
    yield f"{listed(sizes, 40)}."
    if dataset.features is not None:
        yield f"Each row had {count(dataset.features.shape[1], 'feature')}."
    if renamed := settings.get("classes"):
        changes = [
            f"{old} {f'became {new}' if new else 'was dropped'}" for old, new in renamed.items()
        ]
        yield f"By a class map, {markdown_text(listed(changes, 40))}."
    if causes := Counter(map(private_text, dataset.left_out.values())).most_common():
        named = listed([f"{markdown_text(why)} ({n:,})" for why, n in causes], 4)
        yield f"We excluded {count(len(dataset.left_out), 'file')}, for these causes: {named}."
    else:
        yield "No file was excluded."
    shared = "identical features"
    if settings.get("photos_matched", True):
        shared = "a picture or a scene, found by matching keypoints and thumbnails"
    if settings.get("group_by") or settings.get("groups_given"):
        column = markdown_text(settings.get("group_by") or "group")
        shared = f"the same value in the column “{column}” or {shared}"
    yield f"{noun.capitalize()}s that shared {shared} formed a group,"
    yield f"giving {count(settings['n_groups'], 'group')}."


def _saved(comparison: Comparison) -> list[str]:
    name, origin = comparison.results["model"].iloc[0], comparison.settings.get("trained_on")
    trained = f", trained on {markdown_text(origin)}," if origin else ""
    return [f"A saved model ({markdown_text(name)}){trained} was scored on them without refitting."]


def _folds(comparison: Comparison) -> Iterator[str]:
    settings, predictions = comparison.settings, comparison.predictions
    whole = "ignoring the groups" if leak_warning(settings) else "with no group on two sides"
    if column := settings.get("hold_out"):
        yield f"Each of the {settings['n_folds']} values of {markdown_text(column)}"
        yield "was held out in turn."
    elif settings.get("split") == "given":
        valid = ", and its valid part served for validation" * (
            "valid_accuracy" in comparison.results
        )
        yield f"The data's own split was used: models were fitted on its train part{valid}."
    else:
        single = settings.get("split") == "single"
        kind = "80/20 split" if single else f"{predictions['fold'].nunique()}-fold cross-validation"
        repeats = f", drawn {settings['repeats']} times" if settings.get("repeats", 1) > 1 else ""
        yield f"All models were tested on the same stratified {kind}{repeats},"
        yield f"{whole} (seed {settings.get('seed')})."
    if comparison.study and (size := comparison.study.images_a_class):
        when = "before the split" if settings["protocol"] == "paper" else "to the training folds"
        yield f"Flipped, turned and scaled copies were added {when},"
        yield f"up to {size:,} images a class in all."
    yield leak_warning(settings)
    if leaked := predictions["leaked"].mean():
        yield f"{leaked:.1%} of the tests were on a group or scene that was also trained on."
    if len(comparison.by_source) and not column:
        yield "Each source was also left out in turn, and scored on its unseen scenes."


def _models(comparison: Comparison) -> Iterator[str]:
    parts = list(all_parts([row.model for row in comparison.rows.values()]))
    names = {type(part).__name__ for part in parts}
    used = [phrase for name, phrase in _STEPS.items() if name in names]
    rows = count(len(comparison.results), "model")
    yield f"We compared {rows}" + f", built from {'; '.join(used)}" * bool(used) + "."
    yield "Every step that learns was fitted on the training images of each fold alone."
    tuners = {
        f"{name} from {listed(values, 9)}": None
        for part in parts
        if isinstance(part, TunedClassifier)
        for name, values in part.grid.items()
        if settings_of(part)[name] == "auto"
    }
    inner = "inner folds" if leak_warning(comparison.settings) else "inner folds of whole groups"
    if tuners:
        chosen = markdown_text("; ".join(tuners))
        forests = " (forests by the Brier score)" * ("ForestClassifier" in names)
        yield f"Classifiers were tuned by accuracy{forests} on {INNER_FOLDS} {inner}: {chosen}."
    if "alpha" in set(comparison.tuned.get("parameter", ())):
        yield f"The ridge of each extreme learning machine was chosen by log loss on {inner}."
    results = comparison.results
    swept = [
        f"{name.removeprefix(SETTING)} over "
        + listed((value for value in results[name].unique() if value not in ("", TUNED)), 30)
        for name in results
        if name.startswith(SETTING) and (results[name] == TUNED).any()
    ]
    if swept:
        where = "the valid part" if "valid_accuracy" in results else f"{INNER_FOLDS} {inner}"
        yield (
            f"We varied {markdown_text('; '.join(swept))}. Rows marked {TUNED} chose among these "
            f"by accuracy on {where}, without the test images."
        )


def _statistics(comparison: Comparison) -> Iterator[str]:
    several = len(comparison.predictions[["repeat", "fold"]].drop_duplicates()) > 1
    yield (
        "Scores are means over the folds. "
        * several
        + "The 95% interval of accuracy is binomial (Clopper and Pearson 1934), on the effective "
        "number of images given by a jackknife over groups"
        + ", lowered for the overlap of the training folds" * several
        + "."
    )
    if n_tests := len(comparison.paired):
        pairs = "Each pair of models was compared"
        if comparison.baseline:
            pairs = f"Each model was compared with {markdown_text(comparison.baseline)}"
        yield (
            f"{pairs} by a two-sided paired t-test with groups as units"
            + ", its variance doubled for that overlap" * several
            + f", at a level of 0.05 after correction for {count(n_tests, 'test')} (Holm 1979)."
        )


def _software(comparison: Comparison) -> str:
    versions = comparison.settings["versions"].items()
    named = [
        f"{_SOFTWARE.get(name, name)} {number}"
        + " (Pedregosa et al. 2011)" * (name == "scikit-learn")
        for name, number in versions
    ]
    return f"The software was {listed(named, 20)}."


def _settings(comparison: Comparison) -> Iterator[str]:
    """Each distinct step once, with all of its parameters, and each row as a chain of those."""
    steps: dict[str, int] = {}
    lines = []
    for name, row in comparison.rows.items():
        if row.sweep != name:
            own = [
                steps.setdefault(_in_full(step), len(steps) + 1)
                for _, step in live_steps(row.model)
            ]
            lines.append(f"| {markdown_text(name)} | {' → '.join(map(str, own))} |")
    if lines:
        yield "## Settings"
        yield "\n".join(["| Model | Steps |", "|---|---|", *lines])
        yield "\n".join(f"{n}. {markdown_text(private_text(text))}" for text, n in steps.items())


def _in_full(value: object) -> str:
    if isinstance(value, BaseEstimator):
        settings = settings_of(value).items()
        named = (f"{key}={_in_full(item)}" for key, item in settings if key not in LOCAL_SETTINGS)
        return f"{type(value).__name__}({', '.join(named)})"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_in_full, value))}]"
    return re.sub(r" at 0x\w+", "", " ".join(repr(value).split()))
