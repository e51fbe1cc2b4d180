from .datasets.dataset import Dataset as Dataset
from .datasets.loading import load_dataset as load_dataset

__version__: str
from .grouping.folds import SceneKFold as SceneKFold
