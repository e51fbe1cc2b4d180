from .datasets.dataset import Dataset as Dataset
from .datasets.loading import load_dataset as load_dataset

__version__: str
from .features.base import FeatureExtractor as FeatureExtractor
from .features.base import ImageFeatures as ImageFeatures
from .features.base import JoinedFeatures as JoinedFeatures
from .grouping.folds import SceneKFold as SceneKFold
from .imaging.augment import augment as augment
from .imaging.segment import lab_mask as lab_mask
from .imaging.stages import LabSegmenter as LabSegmenter
from .imaging.stages import Preprocessor as Preprocessor
from .support.errors import InputError as InputError
