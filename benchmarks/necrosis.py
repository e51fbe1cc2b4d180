"""Both counts of `segment` against a published percentage of brown tissue.

python benchmarks/necrosis.py data/wheat-percent.csv
"""

import sys

import numpy as np
from measuring import print_row

import fadm
from fadm.severity.agreement import concordance

if __name__ == "__main__":
    print_row("Count", "Photos", "Concordance", "Error (points)")
    for count in "all", "necrotic":
        photos = fadm.segment(sys.argv[1], count=count, n_jobs=1).photos
        photos = photos.dropna(subset="diseased_share")
        true, got = photos["label"].to_numpy(float), 100 * photos["diseased_share"].to_numpy(float)
        error = np.abs(true - got).mean()
        print_row(count, len(photos), f"{concordance(true, got):.2f}", f"{error:.1f}")
