"""Barayeu et al.'s kind of network: Inception-like, convolving across channels only."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

BATCH = 32
BRANCH_WIDTH = 16
HIDDEN = 128


class InceptionBlock(nn.Module):
    """Views of 1, 3 and 5 neighbouring channels, side by side."""

    def __init__(self, n_planes: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Conv1d(n_planes, BRANCH_WIDTH, size, padding=size // 2) for size in (1, 3, 5)
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self.branches], dim=1)


class InceptionNetwork(nn.Module):
    """``(n_trials, n_channels, n_features)`` to a logit per person, through one trunk."""

    low: Tensor
    span: Tensor

    def __init__(self, n_channels: int, n_features: int, n_people: int) -> None:
        super().__init__()
        self.register_buffer("low", torch.zeros(n_channels, n_features))
        self.register_buffer("span", torch.ones(n_channels, n_features))
        planes = 3 * BRANCH_WIDTH
        self.trunk = nn.Sequential(
            nn.BatchNorm1d(n_features),
            InceptionBlock(n_features),
            nn.BatchNorm1d(planes),
            nn.ELU(),
            nn.Flatten(),
            nn.Linear(planes * n_channels, HIDDEN),
            nn.BatchNorm1d(HIDDEN),
            nn.ELU(),
        )
        self.people = nn.Linear(HIDDEN, n_people)

    def scale(self, features: Tensor) -> Tensor:
        """Training values span 0 to 1. Heavy tails are compressed first, and outliers clipped."""
        return ((features.asinh() - self.low) / self.span).clamp(-0.5, 1.5)

    def logits(self, scaled: Tensor) -> Tensor:
        return self.people(self.trunk(scaled.mT))

    def forward(self, features: Tensor) -> Tensor:
        return self.logits(self.scale(features))


def fit_network(
    features: np.ndarray,
    people: np.ndarray,
    *,
    epochs: int = 30,
    seed: int = 0,
    device: str = "cpu",
    after_epoch: Callable[[InceptionNetwork], None] | None = None,
) -> InceptionNetwork:
    """Train on feature matrices and their people's indices, for a fixed number of epochs.

    Each output is a balanced yes-or-no task. `after_epoch` may watch, to draw a learning curve.
    """
    x, n_people = torch.tensor(features, dtype=torch.float32), int(people.max()) + 1
    generator = torch.Generator().manual_seed(seed)
    network = InceptionNetwork(x.shape[1], x.shape[2], n_people)
    for layer in network.modules():
        if isinstance(layer, nn.Conv1d | nn.Linear):
            nn.init.kaiming_uniform_(layer.weight, math.sqrt(5), generator=generator)
            nn.init.zeros_(layer.get_parameter("bias"))
    low, high = x.asinh().aminmax(dim=0)
    network.low, network.span = low, (high - low).clamp(min=1e-6)
    scaled = network.scale(x).to(device)
    targets = nn.functional.one_hot(torch.tensor(people)).float().to(device)
    loss = nn.BCEWithLogitsLoss(pos_weight=(1 - targets).sum(0) / targets.sum(0))
    network.to(device)
    batches = math.ceil(len(x) / BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=epochs * batches)
    for _ in range(epochs):
        network.train()
        for batch in torch.randperm(len(x), generator=generator).tensor_split(batches):
            optimiser.zero_grad()
            loss(network.logits(scaled[batch]), targets[batch]).backward()
            optimiser.step()
            schedule.step()
        if after_epoch:
            with torch.no_grad():
                after_epoch(network.eval())
    return network.cpu().eval().requires_grad_(False)
