"""Moving arrays to a PyTorch device."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import torch

from fadm.support.errors import InputError

Inputs: TypeAlias = np.ndarray | torch.Tensor
_DEVICE_SHARE = 0.4
"""Of a GPU's free memory, the most that the inputs take. The rest is for the activations."""


def pick_device(name: str | None) -> torch.device:
    """The named device or, for None, a GPU if there is one."""
    try:
        found = name or torch.accelerator.current_accelerator(check_available=True) or "cpu"
        return torch.empty(0, device=found).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"PyTorch cannot use the device {name!r} here. Try 'cpu'.") from error


def kept_on(device: torch.device, inputs: np.ndarray) -> Inputs:
    """The inputs on a CUDA device if they fit there, which saves a copy for each batch."""
    if device.type == "cuda" and inputs.nbytes < _DEVICE_SHARE * torch.cuda.mem_get_info(device)[0]:
        return torch.tensor(inputs, device=device)
    return inputs


def in_batches(
    inputs: Inputs, rows: np.ndarray, sections: Any, device: torch.device
) -> Iterator[torch.Tensor]:
    """These rows, split as by `numpy.array_split`. Each is taken where the inputs lie."""
    if isinstance(inputs, np.ndarray):
        batches = np.array_split(rows, sections)
    else:
        batches = torch.tensor(rows, device=device).tensor_split(sections)
    return (as_tensor(inputs[batch], device) for batch in batches)


def as_tensor(batch: Inputs, device: torch.device) -> torch.Tensor:
    """Rows as they are, and uint8 images as (image, channel, row, column) in 0–1."""
    tensor = (
        torch.tensor(batch, device=device) if isinstance(batch, np.ndarray) else batch
    ).float()
    return tensor.div_(255).permute(0, 3, 1, 2) if batch.ndim == 4 else tensor
