import numpy as np
import pytest
import torch
from torch import distributions as D

from eegauth_lib.models import full_gaussian_kl, gaussian_kl, mixture_kl_bound


def draw(seed, *shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)


def test_diagonal_kl_matches_torch():
    mean_f, sd_f, mean_g, sd_g = draw(0, 4, 7, 3).exp()
    expected = D.kl_divergence(D.Normal(mean_f, sd_f), D.Normal(mean_g, sd_g)).sum(-1)
    np.testing.assert_allclose(gaussian_kl(mean_f, sd_f**2, mean_g, sd_g**2), expected)


def test_full_kl_matches_torch():
    means, roots = draw(0, 2, 7, 4), draw(1, 2, 7, 4, 9)
    f, g = zip(means, roots @ roots.mT, strict=True)
    expected = D.kl_divergence(D.MultivariateNormal(*f), D.MultivariateNormal(*g))
    np.testing.assert_allclose(full_gaussian_kl(*f, *g), expected)


@pytest.mark.parametrize("seed", range(10))
def test_bound_property_lies_between_the_divergence_and_the_best_component(seed):
    logits, means, log_sds = draw(seed, 3, 4)
    mixture = D.MixtureSameFamily(D.Categorical(logits=logits), D.Normal(means, log_sds.exp()))
    x = torch.linspace(-12, 12, 20001, dtype=torch.float64)
    log_f = D.Normal(0, 1).log_prob(x)
    exact = torch.trapezoid(log_f.exp() * (log_f - mixture.log_prob(x)), x)
    zero, log_weights = torch.zeros(1), logits.log_softmax(0)
    each = torch.tensor(gaussian_kl(zero, zero + 1, means[:, None], (2 * log_sds).exp()[:, None]))
    assert exact <= mixture_kl_bound(log_weights, each) <= (each - log_weights).min()
