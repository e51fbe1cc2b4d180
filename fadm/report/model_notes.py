"""The sentence for each kind of `Note` about a trained model."""

MODEL_SENTENCES = {
    # `train`
    "all_parts_trained": "The data's own split is not used: its valid and test photos are trained "
    "on.",
    "train_part_only": "The data's own split: trained and validated on train alone.",
    "train_and_valid": "The data's own split: trained on train alone, and validated on valid.",
    "valid_photos_seen": "Not scored: {count:#valid photo} whose scene is in train too.",
    "setting_chosen": "The setting chosen on the training photos is {row}.",
    "needs_columns": "New photos need their {columns} too. For a model of plain photos, train "
    "without those columns.",
    "test_not_scored": "The test part is not scored. {cause}",
    "too_few_to_validate": "No accuracy was measured: that takes labelled photos of two scenes or "
    "more in each class, and {label!r} has one. To measure it, label some photos from `fadm pick "
    "--random`, and give them to `fadm evaluate`.",
    "one_group": "No score was measured, as all of the photos are of one group or scene. For the "
    "same reason, a predicted number has no interval.",
    "few_groups_to_validate": "There are only {folds} folds, as {label!r} has only {folds} groups. "
    "The scores are rough: add photos of other leaves or scenes to that class.",
    "unlabelled_another_source": "The unlabelled photos look like another source than the labelled "
    "ones. So the scores are not for them, and the model was trained first and then adapted.",
    # `pick`
    "picked_sample": "Picked photos are no random sample: the first are typical, and later ones "
    "are the hardest. A score on them shows which classes get confused, but not the accuracy on "
    "the collection, nor how common each class is. For those, label about 30 photos from `fadm "
    "pick --random`, and give them to `fadm evaluate` before you train on them.",
    "collection_labels_unused": "Any labels or class folders in DATA played no part. To use "
    "labels, give them with --labelled.",
    "scenes_ran_out": "Only {count:#scene} had no labelled or skipped photo.",
    # `adapt`
    "unlabelled_own_source": "The photos without labels were not used: they look like the model's "
    "own source.",
    "unlabelled_too_few": "The photos without labels were not used: that takes {scenes} scenes, or "
    "labels of two of the model's classes.",
    "unlabelled_uneven": "The photos without labels were not used: they seem not to hold every "
    "class. With labels of two of the model's classes, they would be.",
    "unlabelled_incoherent": "The photos without labels were not used: photos that look alike get "
    "different answers, as when all are of one class. With labels of two of the model's classes, "
    "they would be.",
    "old_classes_as_before": "It chooses among its old classes as before: to change that takes "
    "photos of two or more.",
    "classes_without_labels": "No label is of {classes}, which it may now name much less often. If "
    "your photos have any, label one or two.",
    "too_few_new_scenes": "No accuracy was measured: that takes labelled photos of two new scenes.",
    # `evaluate`
    "photos_seen": "Not scored: {count:#photo} that the model was trained on, or near-duplicates "
    "of those.",
    "none_seen": "None of these photos, and no copy of one, was found among those that the "
    "model was trained on.",
    "no_label_seen": "The model was given the label of none of these photos, and of no copy of "
    "one. It may have learnt from them without labels, so the score is for this collection.",
    "training_photos_unknown": "This model did not come from `fadm train`, so its training photos "
    "cannot be recognised. Any that are among these make the scores too high.",
    "format_1_knows_few": "This model's file knows at most 2,000 of its training photos, and not "
    "their cropped, turned or relit copies. A newly trained one knows those too.",
    "copies_may_be_missed": "The scores may be too high. The model's file can recognise a cropped "
    "or turned copy of only {known:,} of its {trained:,} training photos. To be sure, run `fadm "
    "audit` on the training photos and these together.",
    "unknown_classes": "Not scored, as the model never learnt them: {classes}.",
    "absent_classes": "{share:.1%} of the answers are classes that none of these photos has. If it "
    "could choose only among their classes, the model would score {accuracy:.1%}.",
    "intervals_cover": "The model's 95% intervals hold {share:.1%} of the true values.",
    "another_source_numbers": "As a whole, these photos look like another source than the model's, "
    "where its intervals may not hold. Measure some of them, and train on those too.",
    "another_source": "As a whole, these photos look like another source than the model's. `fadm "
    "pick` chooses a few to label, and `fadm adapt` fits the model to them.",
}
