"""The features of a frozen, pretrained network."""

from collections.abc import Sequence

import numpy as np

from fadm.datasets.images import WORKING_SIZE, as_rgb
from fadm.engine.extractors import FeatureExtractor
from fadm.imaging.grain import check_size
from fadm.imaging.preprocess import resize
from fadm.networks.weights import find_weights
from fadm.support.errors import import_extra
from fadm.support.files import PathLike


class PretrainedFeatures(FeatureExtractor):
    """What a frozen network sees in each whole photo. It needs the ``cnn`` extra.

    A convolutional network gives the mean of its last map. A transformer, such as DINOv2 [1]_,
    gives its class token, then the mean of its patch tokens. Only safetensors are read, and no
    downloaded code is run.

    Parameters
    ----------
    network : str or path, default="dinov2"
        Also "resnet50", "vgg16" or "densenet121", each downloaded on first use. Or a Hugging Face
        repository, or a folder with ``config.json`` and ``model.safetensors``. Those may hold a
        DINOv2, ViT, ResNet or ConvNeXt of transformers, or a VGG-16 or DenseNet-121 of timm.
    size : int, default=224
        The side of the square that photos are stretched to, in pixels.
    device : str, optional
        A PyTorch device. The default is a GPU if there is one.
    n_jobs : int or None, default=-1
        Workers that read photos: -1 is one a core. PyTorch's own follow ``OMP_NUM_THREADS``.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    References
    ----------
    .. [1] Oquab, M. et al. (2023). DINOv2: learning robust visual features without supervision.
       arXiv:2304.07193.

    Examples
    --------
    A folder stands in for a download. This tiny network is untrained, and ends in 8 channels:

    >>> from transformers import ResNetConfig, ResNetModel
    >>> import fadm
    >>> ResNetModel(ResNetConfig(hidden_sizes=[8], depths=[1])).save_pretrained("tiny")
    >>> fadm.PretrainedFeatures("tiny", 64).transform([fadm.draw_leaf("healthy").image]).shape
    (1, 8)
    """

    dtype = np.float32
    libraries = ("torch", "transformers")

    def __init__(
        self,
        network: PathLike = "dinov2",
        size: int = 224,
        *,
        device: str | None = None,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        self.network = network
        self.size = size
        self.device = device
        self.n_jobs = n_jobs
        self.cache = cache

    def check_params(self) -> None:
        check_size((self.size, self.size), 32)
        self._device()
        find_weights(self.network)

    def decode_size(self) -> int:
        return max(WORKING_SIZE, self.size)

    def versions(self) -> dict[str, str]:
        weights = {f"the weights of {self.network}": find_weights(self.network).digest}
        return super().versions() | weights

    def feature_names(self) -> list[str]:
        weights = find_weights(self.network)
        return [f"{weights.kind}_{column}" for column in range(weights.width)]

    def count_parameters(self) -> int:
        """The network's parameters, all of them frozen."""
        backbones = import_extra("fadm.networks.backbones", "cnn")
        return backbones.count_parameters(find_weights(self.network), self._device())

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return self.transform_many([image])[0]

    def transform_many(self, images: Sequence[np.ndarray]) -> np.ndarray:
        """One row for each uint8 image."""
        backbones = import_extra("fadm.networks.backbones", "cnn")
        squares = [as_rgb(resize(image, (self.size, self.size))) for image in images]
        return backbones.describe(find_weights(self.network), squares, self._device())

    def _device(self) -> object:
        return import_extra("fadm.networks.tensors", "cnn").pick_device(self.device)
