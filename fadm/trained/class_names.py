"""Matching a dataset's class names to a model's."""

from collections import defaultdict
from dataclasses import replace

from fadm.datasets.classes import ClassMap, check_near_misses, renamed
from fadm.datasets.dataset import Dataset
from fadm.datasets.labels import spelt_as
from fadm.datasets.loading import Data, load_for_model
from fadm.support.errors import InputError
from fadm.trained.model import TrainedModel


def with_model_classes(model: TrainedModel, data: Data, classes: ClassMap) -> Dataset:
    """The dataset, with the model's names for its classes. A class map applies to both."""
    dataset = load_for_model(data, classes, list(model.classes_))
    if dataset.features is not None:
        raise InputError("This needs photos, not a feature table. Load it with features=False.")
    own = [str(name) for name in model.classes_]
    became = defaultdict(list)
    for name in own:
        became[renamed(name, dataset.class_map)].append(name)
    names = {"the model": set(became), dataset.name or "the data": set(dataset.labels)}
    check_near_misses(names, dataset.class_map)
    labels = spelt_as(dataset.labels, became)
    for label in set(labels) - {""}:
        if len(olds := became.get(label, [])) > 1:
            raise InputError(
                f"The class map makes one class of the model's {' and '.join(olds)}. Train a "
                "model with that map, or keep them apart."
            )
    as_trained = (became.get(label, [label])[0] if label else "" for label in labels)
    return replace(dataset, labels=spelt_as(as_trained, own))
