"""Table 4 of the RLDC-CNN paper: frozen networks with a dense head, on one 80/20 split."""

import argparse

import fadm

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", help="class folders or a manifest")
parser.add_argument("--protocol", choices=["grouped", "random"], default="grouped")
parser.add_argument(
    "--models", default="rldc-cnn,densenet121-dense,vgg16-dense,resnet50-dense,plus"
)
args = parser.parse_args()

found = fadm.compare(args.data, args.models, split="single", protocol=args.protocol)
table = found.results[["model", "n_parameters", "accuracy"]].merge(found.timings)
firsts = [fadm.make_model(name)[0] for name in table["model"]]
frozen = [step.count_parameters() if hasattr(step, "network") else 0 for step in firsts]
table.insert(2, "frozen_parameters", frozen)
print(table.round(4).to_string(index=False), *found.notes, sep="\n")
