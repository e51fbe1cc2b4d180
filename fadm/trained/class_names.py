"""Reading a dataset's labels as a model's: the same column, task and names of classes."""

from collections import defaultdict
from dataclasses import replace

from fadm.datasets.classes import ClassMap, check_near_misses, renamed
from fadm.datasets.dataset import Dataset
from fadm.datasets.in_memory import is_pair
from fadm.datasets.labels import spelt_as
from fadm.datasets.loading import Data, load_for_model
from fadm.datasets.partly_labelled import NOT_FOR_NUMBERS, load_labels, were_picked
from fadm.datasets.target import Task
from fadm.support.errors import InputError
from fadm.trained.model import TrainedModel


def load_as_trained(
    model: TrainedModel, data: Data, classes: ClassMap, target: str | None = None
) -> Dataset:
    """From the `target` column, or else from the one that the model was trained on."""
    own, names = model.target, list(map(str, model.classes_))
    if target is None and own.name != "label" and _may_have_column(data, own.name):
        target = own.name
    order = own.labels if own.task == Task.GRADES else None
    dataset = load_for_model(data, classes, names, target=target, task=own.task, order=order)
    if dataset.features is not None:
        raise InputError("This needs photos, not a feature table. Load it with features=False.")
    return dataset


def load_labels_for(model: TrainedModel, data: Data, classes: ClassMap) -> Dataset:
    """The same for `adapt` and `pick`, where photos may have no label."""
    if model.target.is_numeric:
        raise InputError(NOT_FOR_NUMBERS)
    dataset = load_labels(data, known=model.classes_)
    name, names = model.target.name, list(map(str, model.classes_))
    if _may_have_column(dataset, name):
        dataset = load_labels(dataset, target=name, known=model.classes_)
    return with_model_classes(model, load_for_model(dataset, classes, names))


def _may_have_column(data: Data, name: str) -> bool:
    """Labels in memory have no name, and those of picked photos are in `label`."""
    if isinstance(data, Dataset):
        return name.casefold() in map(str.casefold, data.columns) and not were_picked(data).any()
    return not is_pair(data)


def with_model_classes(model: TrainedModel, dataset: Dataset) -> Dataset:
    """With the model's names for its classes. The dataset's class map applies to those too."""
    own = list(map(str, model.classes_))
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
