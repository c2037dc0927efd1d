"""A baseline in the manner of twin networks: it learns an embedding, to be scored by cosine."""

from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from ..features.covariance import unpack
from ._enrolment.scorers import CosineScorer
from .network import TorchEstimator, train

BATCH = 64
FILTERS, HIDDEN, EMBEDDING = 16, 128, 64
TEMPERATURE = 0.1


class EmbeddingNetwork(nn.Module):
    """Band covariances ``(n_trials, n_bands, n_channels, n_channels)`` to an embedding.

    Each band has spatial filters w. The power of a filtered signal is wᵀCw, so this is the shallow
    convolutional network's filter, square, average and logarithm, with no pass over the samples.
    """

    def __init__(self, n_bands: int, n_channels: int, generator: torch.Generator) -> None:
        super().__init__()
        filters = torch.randn(n_bands, n_channels, FILTERS, generator=generator)
        self.filters = nn.Parameter(0.1 * filters / n_channels**0.5)
        self.head = nn.Sequential(
            nn.BatchNorm1d(n_bands * FILTERS),
            nn.Linear(n_bands * FILTERS, HIDDEN),
            nn.ELU(),
            nn.Linear(HIDDEN, EMBEDDING),
        )

    def forward(self, covariances: Tensor) -> Tensor:
        power = torch.einsum("tbij,bjf,bif->tbf", covariances, self.filters, self.filters)
        return nn.functional.normalize(self.head(power.clamp(min=1e-12).log().flatten(1)))


def contrastive_loss(embeddings: Tensor, people: Tensor) -> Tensor:
    """Within a batch, each trial should pick out its own person's other trials by cosine."""
    itself = torch.eye(len(people), dtype=torch.bool, device=people.device)
    choices = (embeddings @ embeddings.T / TEMPERATURE).masked_fill(itself, -1e4).log_softmax(1)
    same = (people[:, None] == people) & ~itself
    return -(choices * same).sum() / same.sum().clamp(min=1)


class Twin(CosineScorer, TorchEstimator):
    """Transforms the `band_covariances` of trials into embeddings."""

    def fit(self, X: np.ndarray, y: Any) -> Self:
        options = self._training_options()
        x = torch.tensor(unpack(X).real, dtype=torch.float32, device=self.device)
        people = torch.tensor(np.unique_inverse(y).inverse_indices, device=self.device)
        generator = torch.Generator().manual_seed(options["seed"])
        network = EmbeddingNetwork(x.shape[1], x.shape[2], generator)

        def loss(rows: Tensor) -> Tensor:
            return contrastive_loss(network(x[rows]), people[rows])

        train(network, loss, len(x), BATCH, **options)
        self.network_ = network
        return self.centre_on(X, np.asarray(y))

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self._run(unpack(X).real)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return super().to_arrays() | {"centre": self.centre_}

    def from_arrays(self, arrays: dict[str, np.ndarray]) -> Self:
        self.centre_ = arrays.pop("centre")
        n_bands, n_channels, _ = arrays["filters"].shape
        return self._load(EmbeddingNetwork(n_bands, n_channels, torch.Generator()), arrays)
