"""What each transformer costs a photo, from its file, on one core and with no cache.

python benchmarks/stages.py data/bd-six.csv
"""

import sys

from measuring import best_of, print_row

import fadm

SKIPPED = {"FeatureExtractor", "ImageTransformer", "PretrainedFeatures"}
SKIPPED |= {"ImageFeatures", "JoinedFeatures", "JoinedFamilies", "MaskedFeatures"}
SKIPPED |= {"TaughtSegmenter"}

paths = fadm.load_dataset(sys.argv[1]).paths
paths = paths[:: max(len(paths) // 64, 1)][:64]
print_row("Transformer", "ms a photo")
for name in dir(fadm):
    kind = getattr(fadm, name)
    if hasattr(kind, "transform_one") and name not in SKIPPED:
        stage = kind(n_jobs=1)
        stage.set_params(**{"cache": False} if "cache" in stage.get_params() else {})
        print_row(f"`{name}`", f"{best_of(2, stage.transform, paths) / len(paths) * 1e3:.1f}")
