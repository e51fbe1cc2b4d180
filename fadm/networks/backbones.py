"""Frozen networks, built from a folder that holds `config.json` and `model.safetensors`."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import nn

from fadm.networks.tensors import as_tensor
from fadm.networks.weights import Weights
from fadm.support.errors import InputError, import_extra

# One pass already uses every core, so threads take turns.
_TURN = threading.Lock()


def describe(weights: Weights, images: Sequence[np.ndarray], device: torch.device) -> np.ndarray:
    """One row for each RGB image, all of one size."""
    mean, std = (
        torch.tensor(values, device=device).view(-1, 1, 1) for values in (weights.mean, weights.std)
    )
    # On a CPU a batch is little faster, and would make a row's last digits depend on the others.
    step = 1 if device.type == "cpu" else 32
    rows = []
    with _TURN, torch.inference_mode():
        network = _load(weights, device)
        for start in range(0, len(images), step):
            pixels = (as_tensor(np.stack(images[start : start + step]), device) - mean) / std
            rows.append(_pool(network, pixels).cpu().numpy())
    return np.concatenate(rows)


def count_parameters(weights: Weights, device: torch.device) -> int:
    with _TURN:
        return sum(parameter.numel() for parameter in _load(weights, device).parameters())


def _pool(network: nn.Module, pixels: torch.Tensor) -> torch.Tensor:
    """The mean of the last map or, for a transformer, its class token and its mean patch."""
    if isinstance(network, nn.Sequential):
        return network(pixels).mean((2, 3))
    any_size = {"interpolate_pos_encoding": True} if network.config.model_type == "vit" else {}
    output = network(pixels, **any_size)
    tokens = output.last_hidden_state
    if tokens.ndim == 4:
        return output.pooler_output.flatten(1)
    first_patch = 1 + network.config.to_dict().get("num_register_tokens", 0)
    return torch.cat([tokens[:, 0], tokens[:, first_patch:].mean(1)], 1)


@lru_cache(maxsize=4)
def _load(weights: Weights, device: torch.device) -> nn.Module:
    try:
        network = _from_timm(weights) if weights.kind in STACKS else _from_transformers(weights)
    except (SafetensorError, RuntimeError, OSError) as error:
        raise InputError(
            f"The weights in {weights.folder} are damaged, or do not fit its config.json. "
            f"Download them again. ({error})"
        ) from error
    return network.to(device, memory_format=torch.channels_last).eval()


def _from_timm(weights: Weights) -> nn.Module:
    with torch.device("meta"):
        network = STACKS[weights.kind]()
    with safe_open(weights.folder / "model.safetensors", "pt") as file:
        state = {name: file.get_tensor(f"features.{name}") for name in network.state_dict()}
    network.load_state_dict(state, assign=True)
    return network.float()


def _from_transformers(weights: Weights) -> nn.Module:
    transformers = import_extra("transformers", "cnn")
    # It would print a bar, and a report that the ImageNet head is unused.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    network, report = transformers.AutoModel.from_pretrained(
        weights.folder,
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
        **({"add_pooling_layer": False} if weights.kind == "vit" else {}),
    )
    if report["missing_keys"]:
        raise RuntimeError(f"{min(report['missing_keys'])} is missing")
    return network.float()


def vgg16() -> nn.Sequential:
    layers: list[nn.Module] = []
    before = 3
    for after, depth in [(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)]:
        for _ in range(depth):
            layers += [nn.Conv2d(before, after, 3, padding=1), nn.ReLU(inplace=True)]
            before = after
        layers.append(nn.MaxPool2d(2))
    return nn.Sequential(*layers)


class _Appending(nn.Sequential):
    """Adds its output to its input's channels."""

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return torch.cat([maps, super().forward(maps)], 1)


def densenet121() -> nn.Sequential:
    """The layers' names are those in the published weights."""
    layers = OrderedDict(
        conv0=nn.Conv2d(3, 64, 7, 2, 3, bias=False), **_activated(64, 0), pool=nn.MaxPool2d(3, 2, 1)
    )
    width = 64
    for number, depth in enumerate([6, 12, 24, 16], 1):
        block = layers[f"denseblock{number}"] = nn.Sequential()
        for layer in range(1, depth + 1):
            narrow = _activated(width, 1) | {"conv1": nn.Conv2d(width, 128, 1, bias=False)}
            grow = _activated(128, 2) | {"conv2": nn.Conv2d(128, 32, 3, padding=1, bias=False)}
            block.add_module(f"denselayer{layer}", _Appending(OrderedDict(narrow | grow)))
            width += 32
        if number < 4:
            halve = {"conv": nn.Conv2d(width, width // 2, 1, bias=False), "pool": nn.AvgPool2d(2)}
            layers[f"transition{number}"] = nn.Sequential(OrderedDict(_activated(width) | halve))
            width //= 2
    return nn.Sequential(layers | _activated(width, 5))


def _activated(width: int, suffix: int | str = "") -> dict[str, nn.Module]:
    return {f"norm{suffix}": nn.BatchNorm2d(width), f"relu{suffix}": nn.ReLU(inplace=True)}


STACKS = {"vgg16": vgg16, "densenet121": densenet121}
