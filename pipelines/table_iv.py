"""The paper's Table IV, on grouped folds and under the paper's own, leaking, protocol.

python pipelines/table_iv.py DATA [MODELS]
"""

import sys

import pandas as pd

import fadm

dataset = fadm.load_dataset(sys.argv[1])
models = sys.argv[2] if len(sys.argv) > 2 else "paper"
columns = {}
for protocol, title in (
    ("grouped", "grouped"),
    ("random", "random (leaks)"),
    ("paper", "paper (leaks)"),
):
    results = fadm.compare(dataset, models, protocol=protocol).results
    columns[title] = results.set_index("model")["accuracy"]
print((100 * pd.DataFrame(columns)).round(1).to_string())
