"""Table 3 of the RLDC-CNN paper: the network with each optimiser, on one 80/20 split."""

import argparse

import fadm

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", help="class folders or a manifest")
parser.add_argument("--protocol", choices=["grouped", "random"], default="grouped")
parser.add_argument("--optimizers", nargs="+", default=["adam", "rmsprop", "sgd", "adagrad"])
parser.add_argument("--epochs", type=int, default=30)
args = parser.parse_args()

models = {name: fadm.CNNClassifier(optimizer=name, epochs=args.epochs) for name in args.optimizers}
found = fadm.compare(args.data, models | {"plus": "plus"}, split="single", protocol=args.protocol)
columns = ["model", "n_parameters", "accuracy", "precision", "sensitivity", "f_measure"]
print(found.results[columns].round(4).to_string(index=False), *found.notes, sep="\n")
