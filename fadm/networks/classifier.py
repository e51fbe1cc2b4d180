"""Networks as scikit-learn classifiers."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

import fadm
from fadm.engine.extractors import FeatureExtractor, after
from fadm.engine.photo import Photos, as_photos
from fadm.engine.tables import read_blocks
from fadm.engine.transformer import ImageTransformer
from fadm.imaging.grain import check_size
from fadm.models.base import Classifier
from fadm.networks import pixels
from fadm.networks.schedule import Plan, validation_mask
from fadm.support.errors import check_choice, check_whole, import_extra
from fadm.support.files import cache_folder
from fadm.support.parallel import Progress, Work, silent
from fadm.support.seeds import RandomState

ARCHITECTURES = ("rldc", "paddy")
SMALLEST_SIDE = 94  # Five blocks leave one position.


class NetworkClassifier(Classifier, ABC):
    """What the networks share. A subclass names the layers and prepares the inputs."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True, "progress": True}
    device: str | None
    random_state: RandomState

    @abstractmethod
    def _builder(self) -> partial:
        """A function that makes the untrained layers."""

    @abstractmethod
    def _batches(self, X: Photos) -> Iterable[np.ndarray]:
        """The inputs for prediction."""

    def check_params(self) -> None:
        """Raise an `InputError` for a setting that cannot work, or if PyTorch is missing."""
        self._plan()
        self._device()

    def predict_proba(self, X: Photos) -> np.ndarray:
        """The network's plain softmax, which is not calibrated.

        Parameters
        ----------
        X : sequence of photos, or array-like of shape (n_samples, n_features)
            Of the kind that it was fitted on.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probability of each of ``classes_``.
        """
        check_is_fitted(self, "weights_")
        predict = import_extra("fadm.networks.training", "cnn").predict
        return predict(self._builder(), self.weights_, self._batches(X), self._device())

    def _device(self) -> object:
        return import_extra("fadm.networks.tensors", "cnn").pick_device(self.device)

    def _plan(self) -> Plan:
        settings = self.get_params(deep=False)
        return Plan(**{field.name: settings[field.name] for field in fields(Plan)})

    def _train(
        self,
        inputs: np.ndarray,
        codes: np.ndarray,
        groups: ArrayLike | None,
        resume: bool,
        progress: Progress,
    ) -> Self:
        training = import_extra("fadm.networks.training", "cnn")
        plan, build = self._plan(), self._builder()
        seed = int(check_random_state(self.random_state).randint(2**31))
        held_out = np.zeros(len(codes), bool)
        if plan.validation_fraction and groups is not None:
            held_out = validation_mask(codes, groups, plan.validation_fraction, seed)
        settings = (build.func.__name__, build.args, plan, seed)
        checkpoint = _checkpoint_path(settings, inputs, codes, held_out) if resume else None
        self.weights_, self.history_ = training.train(
            build, inputs, codes, held_out, plan, seed, self._device(), checkpoint, progress
        )
        self.n_parameters_ = training.count_parameters(build)
        return self


class CNNClassifier(NetworkClassifier):
    """A convolutional network on photos. It needs the ``cnn`` extra.

    The defaults are those of the RLDC-CNN paper [1]_.

    Parameters
    ----------
    architecture : {"rldc", "paddy"}, default="rldc"
        The layers of that paper, or of the paddy paper [2]_.
    size : (int, int), default=(224, 224)
        The input's width and height in pixels, each at least 94.
    preprocess : sequence of ImageTransformer, default=()
        Applied once to each photo, in this order, before it is stretched to `size`.
    optimizer : {"adam", "rmsprop", "sgd", "adagrad"}, default="adam"
        The rule that updates the weights.
    learning_rate : float, default=0.001
        The rate at the start.
    schedule : {"constant", "plateau", "cosine"}, default="constant"
        How the rate falls. "plateau" halves it after every 3 epochs without a new lowest loss.
    epochs : int, default=30
        The most passes over the training photos.
    batch_size : int, default=32
        The photos in each step.
    l2 : float, default=0.0
        The penalty on the sum of the first dense layer's squared weights.
    validation_fraction : float, default=0.0
        The share of each class's groups that is held out of training and scored each epoch.
    patience : int, optional
        Stop after this many epochs without a new lowest validation loss, and keep the best.
    resume : bool, default=True
        Whether to save each epoch in the cache folder. An interrupted fit then goes on from
        there when it is repeated with the same photos, settings and `random_state`.
    device : str, optional
        A PyTorch device. The default is a GPU if there is one.
    random_state : int, RandomState or None, default=0
        Draws the first weights, the batches, the dropout and the validation groups.
    n_jobs : int or None, default=-1
        Workers that read photos: -1 is one a core. PyTorch's own follow ``OMP_NUM_THREADS``.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    weights_ : dict of str to ndarray
        The layers' state.
    n_parameters_ : int
        The number of weights.
    history_ : list of dict
        For each epoch: ``epoch``, ``loss``, ``accuracy``, ``val_loss``, ``val_accuracy`` (None
        without validation) and ``learning_rate``. Losses are cross-entropies, without the penalty.

    References
    ----------
    .. [1] Jayaraman, P. and Palaniyandi, M. (2025). A novel light-weight convolutional neural
       network for rice leaf disease classification. IAES International Journal of Artificial
       Intelligence 14, 2547–2558.
    .. [2] Aththas, M. R. M. et al. Classification of Sri Lankan paddy varieties using deep learning
       techniques. 4th International Conference on Science and Technology, ISBN 978-955-627-028-0.

    Examples
    --------
    >>> import fadm
    >>> labels = ["healthy", "leaf_blast"] * 2
    >>> photos = [fadm.draw_leaf(name, n).image for n, name in enumerate(labels)]
    >>> network = fadm.CNNClassifier(size=(94, 94), epochs=1).fit(photos, labels)
    >>> len(network.history_), network.predict_proba(photos).shape
    (1, (4, 2))
    """

    def __init__(
        self,
        architecture: str = "rldc",
        size: Sequence[int] = (224, 224),
        *,
        preprocess: Sequence[ImageTransformer] = (),
        optimizer: str = "adam",
        learning_rate: float = 0.001,
        schedule: str = "constant",
        epochs: int = 30,
        batch_size: int = 32,
        l2: float = 0.0,
        validation_fraction: float = 0.0,
        patience: int | None = None,
        resume: bool = True,
        device: str | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.architecture = architecture
        self.size = size
        self.preprocess = preprocess
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.epochs = epochs
        self.batch_size = batch_size
        self.l2 = l2
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.resume = resume
        self.device = device
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_choice("architecture", self.architecture, ARCHITECTURES)
        check_size(self.size, SMALLEST_SIDE)
        for stage in self.preprocess:
            stage.check_params()
        super().check_params()

    def fit(
        self, X: Photos, y: ArrayLike, groups: ArrayLike | None = None, progress: Progress = silent
    ) -> Self:
        """Train on photos.

        Parameters
        ----------
        X : sequence of paths, arrays or PIL images, or Dataset
            The photos, in RGB or grey, of any sizes.
        y : array-like of shape (n_samples,)
            The labels.
        groups : array-like of shape (n_samples,), optional
            What a validation split keeps together. By default it finds the scenes.
        progress : callable, optional
            Called as ``progress(stage, done, total)``.

        Returns
        -------
        self
            Fitted.
        """
        self.check_params()
        images = as_photos(X)
        check_consistent_length(images, y)
        codes = self._encode(y, groups)
        if groups is None and self.validation_fraction:
            groups = fadm.find_groups(images, n_jobs=self.n_jobs, cache=False)
        self.input_pixels().fit(X, y)
        inputs = pixels.allocate((len(images), self.size[1], self.size[0], 3))
        for start, block in enumerate(self._blocks(images, progress)):
            inputs[start * pixels.BLOCK :][: len(block)] = block
        return self._train(inputs, codes, groups, self.resume, progress)

    def input_pixels(self) -> FeatureExtractor:
        """All the work from a photo to the bytes that the network takes."""
        return after(self.preprocess, pixels.InputPixels(self.size))

    def _blocks(self, X: Photos, progress: Progress = silent) -> Iterator[np.ndarray]:
        chains, work = self.input_pixels().chains(), Work(self.n_jobs, False, progress)
        for block in read_blocks(as_photos(X), [chains], work, pixels.BLOCK):
            yield block.tables[0].reshape(-1, self.size[1], self.size[0], 3)

    def _builder(self) -> partial:
        from fadm.networks import architectures

        check_choice("architecture", self.architecture, ARCHITECTURES)
        layers = {"rldc": architectures.rldc, "paddy": architectures.paddy}[self.architecture]
        return partial(layers, (self.size[1], self.size[0]), len(self.classes_))

    def _batches(self, X: Photos) -> Iterable[np.ndarray]:
        for block in self._blocks(X):
            yield from np.split(block, range(8, len(block), 8))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags


class DenseClassifier(NetworkClassifier):
    """A trained dense head for a table of features. It needs the ``cnn`` extra.

    It has one hidden layer, with ReLU and a dropout of 0.5, as the RLDC-CNN paper [1]_ puts on a
    frozen network. Its attributes are those of `CNNClassifier`.

    Parameters
    ----------
    hidden : int, default=1408
        The hidden neurons. The default gives the parameter counts of that paper's Table 4.
    optimizer : {"adam", "rmsprop", "sgd", "adagrad"}, default="adam"
        The rule that updates the weights.
    learning_rate : float, default=0.001
        The rate at the start.
    schedule : {"constant", "plateau", "cosine"}, default="constant"
        How the rate falls.
    epochs : int, default=30
        The most passes over the training rows.
    batch_size : int, default=32
        The rows in each step.
    l2 : float, default=0.0
        The penalty on the sum of the hidden layer's squared weights.
    validation_fraction : float, default=0.0
        The share of each class's groups that is held out of training and scored each epoch.
    patience : int, optional
        Stop after this many epochs without a new lowest validation loss, and keep the best.
    device : str, optional
        A PyTorch device. The default is a GPU if there is one.
    random_state : int, RandomState or None, default=0
        Draws the first weights, the batches, the dropout and the validation groups.

    References
    ----------
    .. [1] Jayaraman, P. and Palaniyandi, M. (2025). A novel light-weight convolutional neural
       network for rice leaf disease classification. IAES International Journal of Artificial
       Intelligence 14, 2547–2558.

    Examples
    --------
    >>> import fadm
    >>> X, y = [[-1], [-2], [1], [2]], ["low", "low", "high", "high"]
    >>> fadm.DenseClassifier().fit(X, y).predict([[-3], [3]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        hidden: int = 1408,
        *,
        optimizer: str = "adam",
        learning_rate: float = 0.001,
        schedule: str = "constant",
        epochs: int = 30,
        batch_size: int = 32,
        l2: float = 0.0,
        validation_fraction: float = 0.0,
        patience: int | None = None,
        device: str | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.hidden = hidden
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.epochs = epochs
        self.batch_size = batch_size
        self.l2 = l2
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.device = device
        self.random_state = random_state

    def check_params(self) -> None:
        check_whole("hidden", self.hidden, 1, 2**14)
        super().check_params()

    def fit(
        self,
        X: np.ndarray,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Train on a table.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a photo.
        y : array-like of shape (n_samples,)
            The labels.
        groups : array-like of shape (n_samples,), optional
            What a validation split keeps together. By default each row is its own.
        progress : callable, optional
            Called as ``progress(stage, done, total)``.

        Returns
        -------
        self
            Fitted.
        """
        self.check_params()
        X, y = validate_data(self, X, y, dtype=np.float32)
        codes = self._encode(y, groups)
        return self._train(X, codes, range(len(X)) if groups is None else groups, False, progress)

    def _builder(self) -> partial:
        from fadm.networks.architectures import dense

        return partial(dense, (self.n_features_in_,), len(self.classes_), self.hidden)

    def _batches(self, X: np.ndarray) -> Iterable[np.ndarray]:  # type: ignore[override]
        X = validate_data(self, X, dtype=np.float32, reset=False)
        return np.split(X, range(1024, len(X), 1024))


def _checkpoint_path(settings: tuple[object, ...], *arrays: np.ndarray) -> Path:
    digest = hashlib.sha256(repr(settings).encode())
    for array in arrays:
        digest.update(array.data)
    return cache_folder() / "checkpoints" / f"{digest.hexdigest()[:32]}.safetensors"
