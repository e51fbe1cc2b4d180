"""The paddy paper's evaluation of its final model, on one 80/20 split of photos of grains."""

import argparse

import fadm

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", help="class folders or a manifest")
parser.add_argument("--size", type=int, nargs=2, default=(500, 250), metavar=("WIDTH", "HEIGHT"))
parser.add_argument("--epochs", type=int, default=60)
args = parser.parse_args()

network = fadm.make_model("paddy-cnn")["classifier"].set_params(size=args.size, epochs=args.epochs)
network.preprocess[0].set_params(size=args.size)
found = fadm.compare(args.data, {"paddy-cnn": network, "plus": "plus"}, split="single")
curves = ["epoch", "loss", "accuracy", "val_loss", "val_accuracy"]
print(found.history[curves].round(4).to_string(index=False), end="\n\n")
columns = ["model", "n_parameters", "accuracy", "precision", "sensitivity", "f_measure", "auc"]
print(found.results[columns].round(4).to_string(index=False), *found.notes, sep="\n")
