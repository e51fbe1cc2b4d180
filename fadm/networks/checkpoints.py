"""The state of a training after an epoch, as one safetensors file."""

import hashlib
import json
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from fadm.networks.schedule import History
from fadm.support.drafts import atomic

Weights = dict[str, torch.Tensor]


def save(
    path: Path,
    network: torch.nn.Module,
    optimizer: torch.optim.Optimizer,
    best: Weights,
    history: History,
) -> None:
    parts = {"network": network.state_dict(), "best": best, **optimizer.state_dict()["state"]}
    tensors = {
        f"{part}/{name}": tensor.contiguous()
        for part, named in parts.items()
        for name, tensor in named.items()
    }
    with atomic(path) as draft:
        save_file(tensors, draft, {"history": json.dumps(history)})
    _digest_file(path).write_bytes(_digest(path))


def is_whole(path: Path) -> bool:
    """Whether there is a checkpoint, exactly as it was saved."""
    if not (path.exists() and _digest_file(path).exists()):
        return False
    return _digest_file(path).read_bytes() == _digest(path)


def remove(path: Path) -> None:
    for file in path, _digest_file(path):
        file.unlink(missing_ok=True)


def _digest_file(path: Path) -> Path:
    return path.with_suffix(".sha256")


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def restore(
    path: Path, network: torch.nn.Module, optimizer: torch.optim.Optimizer
) -> tuple[Weights, History]:
    """Load the network and the optimizer. Return the best weights so far, and the history."""
    parts: dict[str, Weights] = {"best": {}}
    with safe_open(path, "pt") as file:
        history = json.loads(file.metadata()["history"])
        for key in list(file.keys()):
            part, name = key.split("/")
            parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
    network.load_state_dict(parts["network"])
    state = {int(part): named for part, named in parts.items() if part.isdigit()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return parts["best"], history
