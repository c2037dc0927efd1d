"""skorch's and braindecode's classifiers go in as they are."""

import numpy as np
import pytest
import torch
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from skorch import NeuralNetClassifier
from torch import nn

from eegauth_lib import InputError, load_trials, run_study
from eegauth_lib.models import as_authenticator

TRAINING = {"optimizer": torch.optim.Adam, "lr": 0.05, "train_split": None, "verbose": 0}


class Levels(nn.Module):
    """A linear classifier of each channel's log variance."""

    def __init__(self, n_classes=2, ending=nn.Identity):
        super().__init__()
        self.layers = nn.Sequential(nn.BatchNorm1d(8), nn.Linear(8, n_classes), ending())

    def forward(self, X):
        return self.layers((1e5 * X).var(dim=-1).log() if X.ndim == 3 else X)


def network(module=Levels, **options):
    options.setdefault("criterion", nn.CrossEntropyLoss)
    return NeuralNetClassifier(module, max_epochs=15, **TRAINING, **options)


def log_variance(X):
    return np.log(X.var(axis=-1, dtype=float))


@pytest.fixture(scope="module")
def cohort():
    return load_trials("simulated", subjects="1-8", channels="C3,C4,Cz,Fz,Oz,Pz,T7,T8")


def share_identified(estimator, cohort):
    is_probe = cohort.table["run"] == "3"
    auth = as_authenticator(estimator, target_far=0.05).fit(cohort[~is_probe])
    best = auth.decision_function(cohort[is_probe]).argmax(axis=1)
    return np.mean(auth.classes_[best] == cohort.table["subject"][is_probe])


@pytest.mark.parametrize(
    "make",
    [
        network,
        lambda: network(module__n_classes=3),
        lambda: network(Levels(20)),
        lambda: network(criterion=nn.NLLLoss, module__ending=lambda: nn.Softmax(1)),
        lambda: network(predict_nonlinearity=None),
        lambda: make_pipeline(FunctionTransformer(log_variance), StandardScaler(), network()),
    ],
    ids=["class", "wrong count", "built wider", "probabilities", "logits", "pipeline"],
)
def test_a_skorch_classifier_learns_who_is_who(make, cohort):
    assert share_identified(make(), cohort) > 0.5  # chance is an eighth


def test_a_built_network_with_too_few_outputs_is_refused(cohort):
    with pytest.raises(InputError, match="an output for each of"):
        share_identified(network(Levels(2)), cohort)


def test_the_seed_alone_decides_a_study_and_does_not_reseed_the_user(cohort):
    net = network().set_params(max_epochs=2)
    scores = []
    draws = []
    for users_seed, seed in enumerate((0, 0, 1)):
        torch.manual_seed(users_seed)
        study = run_study(cohort, {"net": net}, seed=seed, resamples=2, jobs=1)
        scores.append(study.scores["score"])
        draws.append(torch.rand(1))
    assert draws[0] != draws[1]
    assert scores[0].equals(scores[1])
    assert not scores[0].equals(scores[2])
    assert not net.initialized_


@pytest.mark.slow
@pytest.mark.parametrize("is_named", [False, True])
def test_eegnet_gets_microvolts_as_braindecode_gives_them(is_named, cohort):
    from braindecode import EEGClassifier
    from braindecode.models import EEGNet

    net = EEGClassifier("EEGNet" if is_named else EEGNet, batch_size=32, max_epochs=1, **TRAINING)
    few = cohort[cohort.table["run"] == "1"]
    in_microvolts = make_pipeline(FunctionTransformer(lambda X: 1e6 * X), net)
    bare, scaled = (
        as_authenticator(model, target_far=0.2).fit(few).decision_function(cohort[-4:])
        for model in (net, in_microvolts)
    )
    assert bare.shape == (4, 8)
    assert np.ptp(bare, axis=0).min() > 0
    np.testing.assert_allclose(bare, scaled, atol=1e-4)
