import numpy as np
import pytest
import torch
from scipy import special
from torch import distributions as D

from eegauth_lib import InputError
from eegauth_lib.models import VariationalUBM
from eegauth_lib.models.mixtures import log_ratio, stack

PEOPLE = np.repeat(np.arange(5), 12)
rng = np.random.default_rng(0)
#: People differ in every direction, and their trials vary twenty times as much along the first.
INPUTS = rng.normal(size=(5, 8))[PEOPLE] + rng.normal(0, 0.3, (60, 8)) * np.r_[20, np.ones(7)]


@pytest.fixture(scope="module")
def model():
    return VariationalUBM(epochs=8).fit(INPUTS, PEOPLE)


def test_every_epoch_lowers_the_loss(model):
    assert np.all(np.diff(model.loss_) < 0)


def test_one_component_gives_the_closed_form_encoder_and_loss():
    model = VariationalUBM(n_components=1, drift=0, noise=1e-9).fit(INPUTS, PEOPLE)
    errors = INPUTS - np.stack([INPUTS[p == PEOPLE].mean(axis=0) for p in PEOPLE])
    within = errors.T @ errors / len(errors)
    whitened = errors @ model.axes_.T @ model.encoder_
    np.testing.assert_allclose(np.corrcoef(whitened.T), np.eye(8), atol=1e-5)
    assert model.loss_[-1] == pytest.approx(np.linalg.slogdet(within)[1] / 2 + 8 / 2)


def test_the_encoder_is_what_tells_these_people_apart(model):
    untrained = VariationalUBM(noise=1e3, n_own_axes=0).fit(INPUTS, PEOPLE)
    right = [
        (m.decision_function(INPUTS).argmax(axis=1) == PEOPLE).mean() for m in (model, untrained)
    ]
    assert right[0] > 0.95 > 0.8 > right[1]


def test_the_bound_matches_torchs_divergences(model):
    z, pool, round_ = model.encode(INPUTS), model.pool_, np.eye(8) / model.precision
    q = D.MultivariateNormal(torch.tensor(z)[:, None, None], torch.tensor(round_))
    wide = torch.tensor(round_ + pool.axes.mT @ pool.axes)[:, None]
    each = D.kl_divergence(q, D.MultivariateNormal(torch.tensor(pool.means), wide)).numpy()
    expected = -special.logsumexp(pool.log_weights - each, axis=-1)
    exact_means = pool._replace(miss=0 * pool.miss)
    np.testing.assert_allclose(exact_means.bound(z, model.precision), expected)


def test_a_strangers_mean_score_does_not_depend_on_the_length_of_the_enrolment():
    rng, model = np.random.default_rng(0), VariationalUBM(n_components=1, n_own_axes=0)
    person, strangers = rng.normal(0, 0.02, 500), rng.normal(0, 0.045, (200, 500))
    short, long = (
        stack([model.adapt(person + rng.normal(0, 0.04, (n, 500))) for _ in range(30)])
        .bound(strangers, model.precision)
        .mean()
        for n in (5, 100)
    )
    assert short == pytest.approx(long, abs=0.1)  # without `miss`, they are about 1 apart


def test_ratio_is_a_monotone_form_of_the_ratio_to_the_whole_pool():
    log_p = np.random.default_rng(0).normal(size=(50, 5))
    share = special.softmax(log_p, axis=-1)  # the ratio to the whole pool, over its size
    np.testing.assert_allclose(
        log_ratio(log_p, log_p, np.arange(5)), special.logit(share) + np.log(4)
    )
    np.testing.assert_allclose(log_ratio(log_p, log_p, np.full(5, -1)), np.log(5 * share))


def test_ratio_does_not_saturate():
    log_p = np.array([[0.0, -900, -900]])
    assert log_ratio(log_p, log_p, np.arange(3))[0, 0] == pytest.approx(900)


@pytest.mark.parametrize("knob", [{"n_components": 0}, {"epochs": 1.5}, {"noise": 0}, {"drift": 2}])
def test_impossible_knobs_are_named(knob):
    with pytest.raises(InputError, match=next(iter(knob))):
        VariationalUBM(**knob).fit(INPUTS, PEOPLE)
