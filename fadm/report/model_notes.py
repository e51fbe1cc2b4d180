"""The sentence for each kind of `Note` about a trained model."""

MODEL_SENTENCES = {
    # `train`
    "all_parts_trained": "The data's own split is not used: its valid and test photos are trained "
    "on.",
    "train_part_only": "The data's own split: trained and validated on train alone.",
    "train_and_valid": "The data's own split: trained on train alone, and validated on valid.",
    "valid_photos_seen": "Not scored: {count:#valid photo} whose scene is in train too.",
    "setting_chosen": "The setting chosen on the training photos is {row}.",
    "needs_masks": "New photos need their {columns} too. For a model of plain photos, train "
    "without those columns.",
    "test_not_scored": "The test part is not scored. {cause}",
    # `evaluate`
    "photos_seen": "Not scored: {count:#photo} that the model was trained on, or near-duplicates "
    "of those.",
    "none_seen": "The model was trained on none of these photos, and on no copy of one.",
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
    "another_source": "As a whole, these photos look like another source than the model's. `fadm "
    "adapt` fits it to them, best with five labelled photos a class.",
}
