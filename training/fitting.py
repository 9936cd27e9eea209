"""The training loop, with checkpoints, and the export to ONNX."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from .unet import UNet

Batch = Callable[[int], tuple[np.ndarray, np.ndarray]]  # a step's inputs and targets
Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # its terms, which are summed
_RATE, _CHECKPOINT_STEPS = 2.5e-3, 100


class OrthogonalMomentum(torch.optim.Optimizer):
    """Muon (Jordan et al. 2024) for convolutions, in float32: torch's takes only matrices."""

    def __init__(self, weights: list[torch.nn.Parameter], rate: float) -> None:
        super().__init__(weights, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            update = weight.grad.lerp(momentum.lerp_(weight.grad, 0.07), 0.93).flatten(1)
            update = update / (update.norm() + 1e-12)
            for _ in range(5):  # Newton-Schulz steps towards the nearest orthogonal matrix
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            weight.mul_(1 - 0.03 * group["lr"]).sub_(
                update.view(weight.shape), alpha=3 * group["lr"]
            )


def fit(network: UNet, batch: Batch, loss: Loss, steps: int, checkpoint: Path) -> None:
    """Goes on from `checkpoint`, if that exists."""
    hidden = [p for name, p in network.named_parameters() if p.ndim > 1 and "head" not in name]
    others = [p for p in network.parameters() if all(p is not weight for weight in hidden)]
    parts = (
        network,
        OrthogonalMomentum(hidden, _RATE),
        torch.optim.Adam(others, _RATE, (0.9, 0.98)),
    )
    layout = torch.channels_last_3d if hidden[0].ndim == 5 else torch.channels_last
    network.to(memory_format=layout)
    done, terms, began = 0, [], time.monotonic()
    if checkpoint.exists():
        done, *states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    for step in range(done + 1, steps + 1):
        inputs, targets = map(torch.from_numpy, batch(step))
        found = loss(network(inputs.contiguous(memory_format=layout)), targets)
        network.zero_grad()
        found.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1, error_if_nonfinite=True)
        for optimizer in parts[1:]:
            optimizer.param_groups[0]["lr"] = _RATE * min(step / 50, 1, 1.6 * (1.01 - step / steps))
            optimizer.step()
        terms.append(found.detach().numpy())
        if step % _CHECKPOINT_STEPS == 0 or step == steps:
            torch.save(
                [step, *(part.state_dict() for part in parts)], checkpoint.with_suffix(".new")
            )
            checkpoint.with_suffix(".new").replace(checkpoint)
            print(
                f"{step}: {np.mean(terms, 0).round(4)}, {time.monotonic() - began:.0f} s",
                flush=True,
            )
            terms = []


def export(network: UNet, shape: tuple[int, ...], path: Path) -> None:
    """For one input of `shape`. The older exporter writes no source paths into the file."""
    network = network.to(memory_format=torch.contiguous_format).eval()
    example = (torch.zeros(1, *shape),)
    torch.onnx.export(
        network, example, path, input_names=["inputs"], opset_version=17, dynamo=False
    )
