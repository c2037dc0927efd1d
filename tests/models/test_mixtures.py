import math

import numpy as np
import pytest
import torch
from torch import distributions as D

from eegauth_lib.models import fit_mixtures, log_ratio_to_others
from eegauth_lib.models.mixtures import DECODER_VAR

PEOPLE = np.repeat(np.arange(4), 10)
INPUTS = np.eye(4)[PEOPLE] + np.random.default_rng(0).normal(0, 0.1, (40, 4))


@pytest.fixture(scope="module")
def training():
    return fit_mixtures(INPUTS, PEOPLE, epochs=200)


def test_training_lowers_the_loss(training):
    loss = training[1].sum(axis=1)
    assert loss[-20:].mean() < loss[:20].mean()


def test_bounds_match_torch_and_the_loss(training):
    model, x = training[0], torch.tensor(INPUTS)
    mean, var = model.encode(x)
    q = D.Normal(mean[:, None, None], var.sqrt())
    each = D.kl_divergence(q, D.Normal(model.means, (model.log_var / 2).exp())).sum(-1)
    expected = -(model.logits.softmax(-1) * (-each).exp()).sum(-1).log()
    torch.testing.assert_close(model.bounds(x), expected)
    own = model.loss_terms(x, torch.tensor(PEOPLE))[1]
    torch.testing.assert_close(own, expected[range(40), PEOPLE])


def test_reconstruction_error_matches_sampling(training):
    model, x = training[0], torch.tensor(INPUTS[:1])
    mean, var = model.encode(x)
    z = mean + var.sqrt() * torch.tensor(np.random.default_rng(0).normal(size=(200_000, 4)))
    sampled = ((z @ model.decoder - x) ** 2).sum(-1).mean() / (2 * DECODER_VAR)
    assert model.loss_terms(x, torch.tensor([0]))[0].item() == pytest.approx(
        sampled.item(), rel=0.01
    )


def test_ratio_is_a_monotone_form_of_the_ratio_to_the_whole_pool():
    log_p = torch.tensor(np.random.default_rng(0).normal(size=(50, 5)))
    share = log_p.softmax(-1)  # the ratio to the whole pool, over its size
    torch.testing.assert_close(log_ratio_to_others(log_p), share.logit() + math.log(4))


def test_ratio_does_not_saturate():
    assert log_ratio_to_others(torch.tensor([0.0, -900, -900]))[0] == pytest.approx(900)
