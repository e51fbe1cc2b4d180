"""The one training loop, and prediction from its weights."""

import threading
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch.nn.functional import cross_entropy

from fadm.networks import checkpoints
from fadm.networks.architectures import hidden_weights, initialise
from fadm.networks.schedule import History, Plan, epochs_since_best
from fadm.networks.tensors import Inputs, as_tensor, in_batches, kept_on
from fadm.support.errors import InputError
from fadm.support.parallel import Progress

Builder = Callable[[], torch.nn.Module]

# With the defaults of Keras, which the RLDC-CNN paper used.
OPTIMIZERS = {
    "adam": partial(torch.optim.Adam, eps=1e-7),
    "rmsprop": partial(torch.optim.RMSprop, alpha=0.9, eps=1e-7),
    "sgd": torch.optim.SGD,
    "adagrad": partial(torch.optim.Adagrad, initial_accumulator_value=0.1, eps=1e-7),
}
SETTLING_ROWS = 256
# Dropout draws from PyTorch's one generator, so threads must train in turn.
_GENERATOR = threading.Lock()


def train(
    build: Builder,
    inputs: np.ndarray,
    codes: np.ndarray,
    held_out: np.ndarray,
    plan: Plan,
    seed: int,
    device: torch.device,
    checkpoint: Path | None,
    progress: Progress,
) -> tuple[dict[str, np.ndarray], History]:
    """Return the weights and the history. A `checkpoint` is resumed, and removed at the end."""
    exact = torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=True)
    with _GENERATOR, torch.random.fork_rng([device] if device.type == "cuda" else []), exact:
        torch.manual_seed(seed)
        network = build()
        initialise(network)
        network.to(device, memory_format=torch.channels_last)
        optimizer = OPTIMIZERS[plan.optimizer](network.parameters(), lr=plan.learning_rate)
        kept = kept_on(device, inputs)
        best: checkpoints.Weights = {}
        history: History = []
        if checkpoint and checkpoints.is_whole(checkpoint):
            best, history = checkpoints.restore(checkpoint, network, optimizer)
        while not plan.is_over(history):
            progress("Training", len(history), plan.epochs)
            # A seed for each epoch lets a resumed run go on exactly as an unbroken one.
            generator = np.random.default_rng([seed, len(history)])
            torch.manual_seed(int(generator.integers(2**63)))
            optimizer.param_groups[0]["lr"] = rate = plan.rate_after(history)
            order = generator.permutation(np.flatnonzero(~held_out))
            loss, accuracy = _epoch(network, kept, codes, order, plan, optimizer)
            _settle_normalisation(network, kept, order[:SETTLING_ROWS], plan, device)
            row = {"epoch": len(history) + 1, "loss": loss, "accuracy": accuracy}
            validation = _epoch(network, kept, codes, np.flatnonzero(held_out), plan)
            row["val_loss"], row["val_accuracy"] = validation
            history.append(row | {"learning_rate": rate})
            if plan.stops_early(history) and epochs_since_best(history) == 0:
                best = {name: tensor.clone() for name, tensor in network.state_dict().items()}
            if checkpoint:
                checkpoints.save(checkpoint, network, optimizer, best, history)
    progress("Training", plan.epochs, plan.epochs)
    if checkpoint:
        checkpoints.remove(checkpoint)
    weights = best or network.state_dict()
    return {name: tensor.cpu().numpy().copy() for name, tensor in weights.items()}, history


def predict(
    build: Builder,
    weights: dict[str, np.ndarray],
    batches: Iterable[np.ndarray],
    device: torch.device,
) -> np.ndarray:
    """Class probabilities. They are never in bfloat16, so that machines agree."""
    with torch.device("meta"):
        network = build()
    network.load_state_dict({name: torch.tensor(a) for name, a in weights.items()}, assign=True)
    network.to(device, memory_format=torch.channels_last).eval()
    with torch.inference_mode():
        logits = [network(as_tensor(batch, device)).cpu().numpy().copy() for batch in batches]
    return torch.from_numpy(np.concatenate(logits)).double().softmax(1).numpy()


def count_parameters(build: Builder) -> int:
    with torch.device("meta"):
        return sum(parameter.numel() for parameter in build().parameters())


def _epoch(
    network: torch.nn.Module,
    inputs: Inputs,
    codes: np.ndarray,
    rows: np.ndarray,
    plan: Plan,
    optimizer: torch.optim.Optimizer | None = None,
) -> tuple[float | None, float | None]:
    """The mean cross-entropy and the accuracy on `rows`. It learns if given an optimizer."""
    if not len(rows):
        return None, None
    device, learning = hidden_weights(network).device, optimizer is not None
    network.train(learning)
    halved = _mixed_precision(device)
    starts, losses, hits = list(range(plan.batch_size, len(rows), plan.batch_size)), [], []
    truths = torch.tensor(codes[rows], device=device).tensor_split(starts)
    for batch, truth in zip(in_batches(inputs, rows, starts, device), truths, strict=True):
        with torch.set_grad_enabled(learning), halved:
            logits = network(batch)
            loss = cross_entropy(logits.float(), truth)
        if optimizer is not None:
            optimizer.zero_grad()
            loss.backward()
            if plan.l2:
                weights = hidden_weights(network)
                weights.grad.add_(weights.detach(), alpha=2 * plan.l2)
            optimizer.step()
        losses.append(loss.detach())
        hits.append((logits.argmax(1) == truth).sum())
    # Read only now, as each reading waits for the device.
    total = sum(
        loss * len(truth) for loss, truth in zip(torch.stack(losses).tolist(), truths, strict=True)
    )
    correct = sum(torch.stack(hits).tolist())
    if not np.isfinite(total):
        raise InputError("The training diverged. Lower learning_rate, or scale the features.")
    return total / len(rows), correct / len(rows)


def _settle_normalisation(
    network: torch.nn.Module, inputs: Inputs, rows: np.ndarray, plan: Plan, device: torch.device
) -> None:
    """Measure batch norm's statistics afresh, with dropout off as it is in prediction.

    The running means lag far behind on a small set, and dropout inflates their variances.
    """
    layers = [layer for layer in network.eval() if isinstance(layer, torch.nn.BatchNorm2d)]
    for layer in layers:
        layer.train().reset_running_stats()
        layer.momentum = None  # A plain mean over the batches.
    with torch.no_grad(), _mixed_precision(device):
        n_batches = -(-len(rows) // plan.batch_size)
        for batch in in_batches(inputs, rows, n_batches, device) if layers else ():
            network(batch)


def _mixed_precision(device: torch.device) -> torch.autocast:
    """Use bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and get_host_cpu_features().get("avx512bf16", False)
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
