"""The sentence for each kind of `Note`."""

from collections.abc import Iterable
from string import Formatter

from fadm.report.model_notes import MODEL_SENTENCES
from fadm.report.text import MOST_LISTED, count, listed
from fadm.support.notes import Note

SENTENCES = {
    # The data and its groups
    "groups_joined": "Some of your groups share near-duplicate photos, so they were joined: "
    "{before:#group} became {after:,}. `fadm audit` lists those photos.",
    "identical_rows_only": "The table names no groups and no images that can be opened, so only "
    "identical rows are kept together. If rows share a leaf or a plot, add a 'group' column.",
    "rows_without_photo": "No photo can be read for {count:,} of the rows, such as {first}. They "
    "are used, each as a group of its own.",
    "shared_background": "{links:,} matches between photos were taken for a shared background or "
    "logo, and ignored: they would join too many photos to be one scene. If those photos do share "
    "a plant or a plot, name it in a 'group' column, or the scores will be too high.",
    "row_counters": "Left out of the features, as it only numbers the rows: {names}.",
    "few_features": "The features are {names}. If one of them is not a feature, use --ignore.",
    "numbers_unused": "The models ran on the images. To run them on {names}, use --features.",
    "masks_incomplete": "The {column!r} column is not used, as some photos have none.",
    "masks_unused": "The masks in {column!r} are not used, as none of these models takes a mask.",
    "masks_used": "The masks in {column!r} are used by {users}.",
    "masks_used_by_some": "The masks in {column!r} are used by {users}. Whole photos go to "
    "{others}.",
    # The splits
    "fewer_folds": "There are {folds} folds, not 10, because the {images:#image} of class "
    "'{label}' form only {folds} groups, and a group is never split. Its scores are rough: add "
    "photos of other leaves or scenes to that class, or leave it out.",
    "a_fold_a_group": "There are {folds} folds, not 10, because there are only {folds} groups, and "
    "a group is never split.",
    "classes_pooled": "Some test folds lack a label, so the scores that compare labels are "
    "computed on all folds together, and are not means over the folds.",
    "numbers_pooled": "Some test folds hold one group, or a narrow range of values. So the scores "
    "are computed on all folds together, and are not means over the folds.",
    "positive_class": "The score {score} is that of the class '{label}'. For a mean over the "
    "classes, use {score}_macro.",
    "score_undefined": "The score {score} is undefined on these test photos for {models}.",
    "held_out": "The folds hold out each {column} in turn: {values}.",
    "own_two_parts": "The data's own split: trained on train, and tested on {test}.",
    "own_three_parts": "The data's own split: trained on train, validated on valid, and tested on "
    "test.",
    "own_split_unused": "The data's own train/test split is not used. For that, use --split given.",
    "classes_never_trained": "Only {part} has {classes}, so no model can get it right.",
    "no_source_left_out": "No source was left out. Without {source!r}, fewer than two labels are "
    "left to train on.",
    "no_importance": "Importance was not measured for {models}. It needs named features that are "
    "the same in every fold.",
    "not_scored": "No score was measured. {cause}",
    # A repeated study
    "data_same": "The data is the same as in the first run.",
    "data_resized": "The data has changed since the first run: it had {then:#image}, and now has "
    "{now:,}.",
    "data_changed": "The data has changed since the first run, in its {parts}.",
    "models_changed": "The steps, settings or code of {models} have changed since the first run.",
    "options_changed": "Since the first run, {options} has changed.",
    "data_unchecked": "The first run kept no checksum of its data, so a change may go unseen.",
    "software_changed": "The software has changed, so scores may too: {changes}.",
    # `split`
    "split_replaced": "The data's own split is replaced, and kept as the column given_split.",
    "part_lacks_classes": "{part} has no {classes}: there are too few groups of it.",
    "part_off_target": "{part} has {share:.0%} of the photos, as groups stay whole.",
    **MODEL_SENTENCES,
}


class _Wording(Formatter):
    """Lists are written out, and `{n:#photo}` gives "1 photo" or "2 photos"."""

    def format_field(self, value: object, spec: str) -> str:
        if isinstance(value, list):
            return listed(value, MOST_LISTED)
        if spec.startswith("#"):
            return count(int(str(value)), spec[1:])
        return format(value, spec)


def sentence(note: Note) -> str:
    """The note in words.

    >>> sentence(Note("masks_used", column="mask", users=["pca", "fft"]))
    "The masks in 'mask' are used by pca and fft."
    """
    return _Wording().format(SENTENCES[note.kind], **note.details)


def sentences(notes: Iterable[Note]) -> list[str]:
    return list(map(sentence, notes))
