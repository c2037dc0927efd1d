"""Barayeu et al.'s kind of network: Inception-like, convolving across channels only.

It takes the 40 features of each channel (`features/matrix.py`), and has one output for each person.
Read on for its layers, its loss and its training loop, and last its scikit-learn wrapper.
"""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator
from torch import Tensor, nn

from .._utils.threads import one_thread
from ..errors import InputError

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
    """Train the network of the model "cnn", with one output for each person.

    Each output is a balanced yes-or-no task.

    Parameters
    ----------
    features
        (n_trials, n_channels, n_features), as `feature_matrix` gives.
    people
        (n_trials,): each trial's person, as an index from 0.
    epochs
        The passes over the trials. Training never stops early.
    seed
        For the first weights and the order of the batches.
    device
        Where torch trains, such as "cpu" or "cuda".
    after_epoch
        Called with the network after each epoch, to draw a learning curve.

    Returns
    -------
    InceptionNetwork
        A torch module on the CPU, from a float32 tensor of features to logits (n_trials, n_people).

    Examples
    --------
    >>> F = features.feature_matrix(trials.X[:48], trials.sfreq)
    >>> network = models.fit_network(F, np.repeat([0, 1], 24), epochs=2)
    >>> network.people.out_features
    2
    """
    x = torch.tensor(features, dtype=torch.float32)
    network = InceptionNetwork(x.shape[1], x.shape[2], n_people=int(people.max()) + 1)
    network.low, high = x.asinh().aminmax(dim=0)
    network.span = (high - network.low).clamp(min=1e-6)
    scaled = network.scale(x).to(device)
    targets = nn.functional.one_hot(torch.tensor(people)).float().to(device)
    errors = nn.BCEWithLogitsLoss(pos_weight=(1 - targets).sum(0) / targets.sum(0))

    def loss(rows: Tensor) -> Tensor:
        return errors(network.logits(scaled[rows]), targets[rows])

    train(network, loss, len(x), BATCH, epochs, seed, device, after_epoch)
    return network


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
    with one_thread():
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

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.numpy() for name, tensor in self.network_.state_dict().items()}

    def _load(self, network: nn.Module, arrays: dict[str, np.ndarray]) -> Self:
        network.load_state_dict({name: torch.tensor(a) for name, a in arrays.items()}, assign=True)
        self.network_ = network.eval().requires_grad_(False)
        return self


class CNN(TorchEstimator):
    """The score is the logit of the claimed person's output, so 0 is a probability of 0.5."""

    def fit(self, X: np.ndarray, y: Any) -> Self:
        self.classes_, people = np.unique(y, return_inverse=True)
        self.network_ = fit_network(X, people, **self._training_options())
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self._run(X)

    def from_arrays(self, arrays: dict[str, np.ndarray]) -> Self:
        n_channels, n_features = arrays["low"].shape
        network = InceptionNetwork(n_channels, n_features, len(arrays["people.bias"]))
        return self._load(network, arrays)
