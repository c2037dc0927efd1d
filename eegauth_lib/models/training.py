"""What the two neural networks share: their settings, their start and their training loop."""

import math
from collections.abc import Callable

import numpy as np
import torch
from sklearn.base import BaseEstimator
from torch import Tensor, nn

from .._utils.threads import without_spinning
from ..errors import InputError


class TorchEstimator(BaseEstimator):
    """Training runs on `device`. Scoring runs on the CPU, so a saved model opens anywhere."""

    network_: nn.Module

    def __init__(
        self, epochs: int = 30, device: str = "cpu", random_state: int | None = None
    ) -> None:
        self.epochs = epochs
        self.device = device
        self.random_state = random_state

    def _training_options(self) -> dict:
        if self.epochs < 1:
            raise InputError(f"epochs={self.epochs} must be at least 1.")
        try:
            torch.empty(0, device=self.device)
        except (RuntimeError, AssertionError) as error:
            raise InputError(
                f"torch cannot use the device {self.device!r} here. Choose 'cpu', or install a "
                "build of torch for that device."
            ) from error
        seed = int(np.random.default_rng(self.random_state).integers(2**31))
        return {"epochs": self.epochs, "seed": seed, "device": self.device}

    def _run(self, inputs: np.ndarray) -> np.ndarray:
        """In blocks, which bounds the memory of what lies between input and output."""
        blocks = torch.tensor(inputs, dtype=torch.float32).split(256)
        with torch.no_grad():
            return torch.cat([self.network_(block) for block in blocks]).numpy()


def train(
    network: nn.Module,
    loss: Callable[[Tensor], Tensor],
    n_trials: int,
    batch_size: int,
    epochs: int,
    seed: int,
    device: str,
    after_epoch: Callable[..., None] | None = None,
) -> None:
    """Start from seeded weights, and lower `loss(rows)` on shuffled batches of rows."""
    generator = torch.Generator().manual_seed(seed)
    for layer in network.modules():
        if isinstance(layer, nn.Conv1d | nn.Linear):
            nn.init.kaiming_uniform_(layer.weight, math.sqrt(5), generator=generator)
            nn.init.zeros_(layer.get_parameter("bias"))
    network.to(device)
    batches = math.ceil(n_trials / batch_size)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=epochs * batches)
    with without_spinning():
        for _ in range(epochs):
            network.train()
            for batch in torch.randperm(n_trials, generator=generator).tensor_split(batches):
                optimiser.zero_grad()
                loss(batch).backward()
                optimiser.step()
                schedule.step()
            if after_epoch:
                with torch.no_grad():
                    after_epoch(network.eval())
    network.cpu().eval().requires_grad_(False)
