"""The variational model: an encoder, a decoder and a Gaussian mixture per person."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from .divergence import gaussian_kl, mixture_kl_bound

#: The SD of the noise added to training inputs. A probe from a later run strays much further than
#: enrolment trials do, and without noise the ratio only compares the two nearest people.
DRIFT = 0.5
DECODER_VAR = DRIFT**2 / 4
BATCH = 256


class VariationalMixtures(nn.Module):
    """q(z|x) and p(x|z) are linear Gaussians, and each person has a mixture over z.

    The latent space has as many dimensions as the input, and starts as a copy of it.
    """

    def __init__(self, n_latent: int, n_people: int, n_components: int) -> None:
        super().__init__()
        self.encoder = nn.Parameter(torch.eye(n_latent))
        self.decoder = nn.Parameter(torch.eye(n_latent))
        self.posterior_log_var = nn.Parameter(torch.full((n_latent,), math.log(DECODER_VAR)))
        self.logits = nn.Parameter(torch.zeros(n_people, n_components))
        self.means = nn.Parameter(torch.zeros(n_people, n_components, n_latent))
        self.log_var = nn.Parameter(torch.full((n_latent,), math.log(DRIFT**2)))

    def encode(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The mean ``(n_trials, n_latent)`` and variance ``(n_latent,)`` of q(z|x)."""
        return x @ self.encoder, self.posterior_log_var.exp()

    def loss_terms(self, x: Tensor, people: Tensor) -> tuple[Tensor, Tensor]:
        """Per trial: the reconstruction error, and the bound on KL(q ‖ its person's mixture)."""
        mean, var = self.encode(x)
        # With a linear decoder, the expected squared error under q needs no sampling.
        error = ((mean @ self.decoder - x) ** 2).sum(-1) + var @ (self.decoder**2).sum(-1)
        divergences = gaussian_kl(mean[:, None], var, self.means[people], self.log_var.exp())
        bound = mixture_kl_bound(self.logits.log_softmax(-1)[people], divergences)
        return error / (2 * DECODER_VAR), bound

    def bounds(self, x: Tensor) -> Tensor:
        """The bound against everyone's mixture, ``(n_trials, n_people)``."""
        mean, var = self.encode(x)
        # The components share their variances, so only the squared distances differ among them.
        shared, scale = self.log_var.exp(), (-0.5 * self.log_var).exp()
        distances = torch.cdist(mean * scale, self.means.flatten(0, 1) * scale)
        divergences = gaussian_kl(mean[:1], var, mean[:1], shared) + 0.5 * distances**2
        return mixture_kl_bound(
            self.logits.log_softmax(-1), divergences.unflatten(1, self.logits.shape)
        )

    def forward(self, x: Tensor) -> Tensor:
        """The log ratio of each person's mixture to the pool of the others' mixtures."""
        return log_ratio_to_others(-self.bounds(x))


def log_ratio_to_others(log_likelihoods: Tensor) -> Tensor:
    """ln(p_i / mean of p_j for j ≠ i), along the last axis.

    With the claimant in a pool of N, the ratio would saturate at ln N. Leaving them out keeps the
    order of the scores.
    """
    edge = torch.full_like(log_likelihoods[..., :1], -math.inf)
    before = torch.cat([edge, log_likelihoods[..., :-1]], -1).logcumsumexp(-1)
    after = torch.cat([log_likelihoods[..., 1:], edge], -1).flip(-1).logcumsumexp(-1).flip(-1)
    return log_likelihoods - torch.logaddexp(before, after) + math.log(before.shape[-1] - 1)


def fit_mixtures(
    inputs: np.ndarray,
    people: np.ndarray,
    *,
    n_components: int = 2,
    epochs: int = 40,
    seed: int = 0,
    device: str = "cpu",
) -> tuple[VariationalMixtures, np.ndarray]:
    """Train on ``(n_trials, n_inputs)`` vectors and their people's indices.

    Also returns each epoch's mean reconstruction error and bound, ``(epochs, 2)``.
    """
    x, owner = torch.tensor(inputs, dtype=torch.float32), torch.tensor(people)
    n_people = int(people.max()) + 1
    model = VariationalMixtures(x.shape[1], n_people, n_components)
    with torch.no_grad():  # each component starts on one stretch of its person's enrolment
        for person in range(n_people):
            own = x[owner == person].repeat_interleave(n_components, 0)
            model.means[person] = own.unflatten(0, (n_components, -1)).mean(1)
    model, x, owner = model.to(device), x.to(device), owner.to(device)

    generator = torch.Generator().manual_seed(seed)
    batches = math.ceil(len(x) / BATCH)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.03 / math.sqrt(x.shape[1]))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * batches)
    history = np.zeros((epochs, 2))
    for epoch in range(epochs):
        for batch in torch.randperm(len(x), generator=generator).tensor_split(batches):
            noise = DRIFT * torch.randn(len(batch), x.shape[1], generator=generator).to(device)
            # Noise in opposite pairs leaves the means' gradients free of it.
            noisy = torch.cat([x[batch] + noise, x[batch] - noise])
            terms = torch.stack(model.loss_terms(noisy, owner[batch].repeat(2))).mean(-1)
            optimiser.zero_grad()
            terms.sum().backward()
            optimiser.step()
            schedule.step()
            history[epoch] += terms.detach().cpu().numpy() / batches
    return model.cpu().double().requires_grad_(False), history
