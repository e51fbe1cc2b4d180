"""Train the default segmenter's outline network, and write it as ONNX.

python training/train_outline.py data fadm/segmentation/outline.onnx
python training/train_outline.py data no-apple.onnx --leave-out apple raspberry --start first.pt

It needs PyTorch and the `onnx` package. The first stage sees no photo of PlantVillage, so one
run of it (`--start` keeps it in a file) serves every choice of `--leave-out`.
"""

import argparse
import time
from collections import deque
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
from photos import drawn, model_labelled, plant_village
from scenes import Scenes
from torch import nn
from torch.nn import functional

from fadm.segmentation.network import network_input
from fadm.segmentation.pieces import halved

WIDTHS = 16, 24, 40, 56, 80
"""The channels at a half, a quarter and so on of the input's size."""
BATCH, NEW_SCENES, POOL = 16, 5, 1000
"""A scene takes longer to draw than to learn from. So each step adds a few to a pool of the latest,
and takes its batch from those."""
FIRST_STAGE, SECOND_STAGE = (6000, 1e-2), (3500, 6e-3)
"""Steps, and the first learning rate, which then falls to 0."""
WEIGHT_DECAY = 0.03
FIELD_WEIGHT = 0.1
"""Of the loss on whether the background is a field, beside the loss on the leaf."""


def convolution(inputs, outputs, size=3, stride=1, dilation=1):
    padding = dilation * (size // 2)
    layer = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width, dilation=1):
        super().__init__()
        self.change = convolution(width, width, dilation=dilation)

    def forward(self, x):
        return x + self.change(x)


class UNet(nn.Module):
    """From `network_input`, two maps of log odds at half the size: leaf, and field behind it."""

    def __init__(self):
        super().__init__()
        first, *_, last = WIDTHS
        pairs = list(pairwise(WIDTHS))
        self.stem = convolution(6, first, stride=2)
        self.down = nn.ModuleList(
            nn.Sequential(convolution(fine, coarse, stride=2), Residual(coarse))
            for fine, coarse in pairs
        )
        self.wide = Residual(last, dilation=2)
        self.whole = nn.Conv2d(last, last, 1)
        self.narrow = nn.ModuleList(convolution(coarse, fine, 1) for fine, coarse in pairs)
        self.up = nn.ModuleList(convolution(fine, fine) for fine, _ in pairs)
        self.head = nn.Conv2d(first, 2, 1)

    def forward(self, tones):
        levels = [self.stem(tones)]
        for down in self.down:
            levels.append(down(levels[-1]))
        x = self.wide(levels.pop())
        x = x * self.whole(functional.adaptive_avg_pool2d(x, 1)).sigmoid()  # Squeeze and excite.
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            x = up(levels.pop() + functional.interpolate(narrow(x), scale_factor=2.0))
        return self.head(x)


def example(scene):
    """A scene's input with its channels last, and its targets at the size of the output."""
    tones = torch.from_numpy(network_input(scene.rgb)).permute(1, 2, 0)
    maps = scene.leaf, scene.known, np.full_like(scene.leaf, scene.in_field)
    truth = torch.from_numpy(np.dstack([halved(part) for part in maps]))
    return tones.bfloat16().contiguous(), truth


def batches(scenes):
    pool = deque((example(scenes.draw()) for _ in range(BATCH)), POOL)
    while True:
        pool.extend(example(scenes.draw()) for _ in range(NEW_SCENES))
        rows, turns = scenes.rng.choice(len(pool), BATCH, replace=False), scenes.rng.integers(4)
        yield [
            torch.stack([part.rot90(int(turns)) for part in parts]).permute(0, 3, 1, 2)
            for parts in zip(*(pool[row] for row in rows), strict=True)
        ]


def loss_of(scores, leaf, known, in_field):
    """Cross-entropy and Dice, which makes a thin leaf count as much as a broad one."""
    entropy = functional.binary_cross_entropy_with_logits
    found, true = scores[:, 0].sigmoid() * known, leaf * known
    dice = (2 * (found * true).sum((1, 2)) + 20) / ((found**2 + true**2).sum((1, 2)) + 20)
    of_field = entropy(scores[:, 1], in_field, 1 - leaf)
    return entropy(scores[:, 0], leaf, known) + (1 - dice).mean() / 2 + FIELD_WEIGHT * of_field


def train(network, photos, steps, rate, seed):
    """Muon trains the inner filters, in far fewer steps than Adam needs. It takes matrices."""
    filters = [p for p in network.parameters() if p.dim() == 4][1:-1]
    matrices = [p.detach().permute(0, 2, 3, 1).view(len(p), -1) for p in filters]
    others = [p for p in network.parameters() if not any(p is each for each in filters)]
    optimisers = (
        torch.optim.Muon(matrices, rate, WEIGHT_DECAY, momentum=0.9),
        torch.optim.AdamW(others, rate / 3, weight_decay=0),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: min(step / 50, 1 - step / steps))
        for each in optimisers
    ]
    losses = []
    for step, (tones, truth) in enumerate(islice(batches(Scenes(photos, seed)), steps), 1):
        with torch.autocast("cpu", torch.bfloat16):
            scores = network(tones)
        loss = loss_of(scores.float(), *truth.unbind(1))
        network.zero_grad()
        loss.backward()
        for matrix, each in zip(matrices, filters, strict=True):
            matrix.grad = each.grad.permute(0, 2, 3, 1).reshape(matrix.shape)
        for each in (*optimisers, *schedules):
            each.step()
        losses.append(loss.item())
        if step % 200 == 0:
            spent = f"{time.process_time():.0f} s of CPU"
            print(f"Step {step} of {steps}: loss {np.mean(losses[-200:]):.4f}, {spent}", flush=True)


def export(network, path):
    sides = {2: "height", 3: "width"}
    torch.onnx.export(
        network.eval(),
        torch.zeros(1, 6, 192, 192),
        path,
        input_names=["tones"],
        output_names=["scores"],
        dynamic_axes={"tones": sides, "scores": {2: "half_height", 3: "half_width"}},
        opset_version=11,
        dynamo=False,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--leave-out", nargs="*", default=[], help="crops of data/outlines.csv")
    parser.add_argument("--start", type=Path, help="the first stage's weights, to read or to keep")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    network = UNet().to(memory_format=torch.channels_last)
    photos = [*model_labelled(arguments.data), *drawn()]
    if arguments.start and arguments.start.exists():
        network.load_state_dict(torch.load(arguments.start))
    else:
        train(network, photos, *FIRST_STAGE, seed=0)
        if arguments.start:
            torch.save(network.state_dict(), arguments.start)
    photos += plant_village(arguments.data, arguments.leave_out)
    train(network, photos, *SECOND_STAGE, seed=1)
    export(network, arguments.out)


if __name__ == "__main__":
    main()
