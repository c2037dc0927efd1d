"""The variational universal background model of Tran et al., as we reconstruct it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np

from .. import features as feature_library
from ..errors import InputError
from ..features.covariance import band_covariances, reference_whitener, tangent_vectors
from ..features.vitals import BREADTH, vital_signs
from ..preprocessing import Trials
from . import inputs
from .authenticator import Extractor, Features, enrolment_fingerprints
from .mixtures import VariationalMixtures, fit_mixtures
from .neural import NeuralAuthenticator, load_module, module_to_arrays, run_module
from .projection import Projection, fit_projection
from .storage import Arrays, nest, section

#: How far each person's own coordinate is moved to the common level. Left alone, a weak
#: enrolment's mixture lies near the origin, which is where strangers land.
LEVELLING = 0.75


@dataclass
class LatentScorer:
    """Features to vectors, vectors to a coordinate per person, and those to the ratio."""

    vectorise: Callable[[np.ndarray, np.ndarray], np.ndarray]
    reference: np.ndarray
    projection: Projection
    mixtures: VariationalMixtures

    def project(self, features: np.ndarray) -> np.ndarray:
        return self.projection(self.vectorise(features, self.reference))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return run_module(self.mixtures, self.project(features))


class BackgroundModel(NeuralAuthenticator):
    """The score is the log ratio of the claimed person's latent mixture to the others', pooled.

    It keeps the enrolment's features in `enrolment_`, and refits from them when people change.
    """

    can_enrol = True
    fit_reference: Callable[[np.ndarray], np.ndarray]
    vectorise: Callable[[np.ndarray, np.ndarray], np.ndarray]

    def _train(self, features: np.ndarray, names: np.ndarray) -> LatentScorer:
        people = np.unique_inverse(names).inverse_indices
        reference = self.fit_reference(features)
        projection, left_out = fit_projection(self.vectorise(features, reference), people)
        own = np.arange(len(people)), people
        level = np.bincount(people, left_out[own]) / np.bincount(people)
        left_out[own] += LEVELLING * (level.mean() - level)[people]
        mixtures, _ = fit_mixtures(left_out, people, **self._training_options())
        return LatentScorer(self.vectorise, reference, projection, mixtures)

    def enrol(self, X: np.ndarray | Trials, y: Any = None, groups: Any = None) -> Self:
        """Add new people and set the threshold anew. Nobody else's recordings are needed."""
        signal = self._probe_signal(X)
        y, runs = inputs.checked_labels(X, y, groups, len(signal))
        self._refuse_taken_names(y)
        features = self._extract(signal, self.sfreq_)
        known, new = self.fingerprints_, None
        owners = self._with_the_same_vitals(features["vitals"])
        if isinstance(X, Trials) and self.preprocessing_:
            new = enrolment_fingerprints(X, signal, y)
            owners |= known.owners(new) if known else set()
        if owners:
            raise InputError(
                f"These trials are already enrolled as {', '.join(sorted(owners))}. "
                "Give the new person's own recordings."
            )
        self.enrol_features(features, y, runs)
        self.fingerprints_ = known + new if known and new else known or new
        self.simulated_ |= isinstance(X, Trials) and X.simulated
        return self._warn_of_notes()

    def enrol_features(
        self, features: Features, y: Any, groups: Any = None, *, everyone: bool = True
    ) -> Self:
        y, runs = inputs.checked_labels(None, y, groups, len(features["vitals"]))
        stored, names = self.enrolment_, self.classes_[self.enrolment_["people"]]
        self._refuse_taken_names(y)
        joined = {name: np.concatenate([stored[name], features[name]]) for name in self.extractors}
        y, runs = np.r_[names, y], np.r_[stored["runs"], runs]
        return self.fit_features(joined, y, runs, everyone=everyone, n_enrolled=len(names))

    def enrolled_from(self, trials: Trials) -> set[str]:
        owners = super().enrolled_from(trials)
        if len(trials):
            owners |= self._with_the_same_vitals(
                vital_signs(self._probe_signal(trials), self.sfreq_)
            )
        return owners

    def _with_the_same_vitals(self, vitals: np.ndarray) -> set[str]:
        """Finds the very trials of those who have no fingerprints: from arrays, or in format 1."""
        stored, new = (each[:, BREADTH].round(12) for each in (self.enrolment_["vitals"], vitals))
        return set(map(str, self.classes_[self.enrolment_["people"][np.isin(stored, new)]]))

    def _refuse_taken_names(self, names: np.ndarray) -> None:
        if (names.dtype.kind == "U") != (self.classes_.dtype.kind == "U"):
            example = self.classes_.item(0)
            raise InputError(f"Name new people like the enrolled ones, such as {example!r}.")
        if len(taken := np.intersect1d(names, self.classes_)):
            raise InputError(
                f"{', '.join(map(str, taken))}: already enrolled. Remove them first to enrol "
                "them afresh, or use another name."
            )

    def remove(self, person: Any) -> Self:
        """Delete a person's features and refit without them, so that no weight recalls them."""
        leaving = self._columns(person)
        kept, names = ~np.isin(self.enrolment_["people"], leaving), self.classes_[leaving]
        rest = {name: values[kept] for name, values in self.enrolment_.items()}
        self.fit_features(rest, self.classes_[rest["people"]], rest["runs"], n_enrolled=kept.sum())
        self.fingerprints_ = self.fingerprints_ and self.fingerprints_.without(names)
        return self._warn_of_notes()

    def scorer_to_arrays(self) -> Arrays:
        scorer = cast(LatentScorer, self.scorer_)
        parts = nest(projection=vars(scorer.projection), mixtures=module_to_arrays(scorer.mixtures))
        return {"reference": scorer.reference, **parts}

    def scorer_from_arrays(self, arrays: Arrays) -> LatentScorer:
        n_people, n_components, n_latent = arrays["mixtures/means"].shape
        mixtures = VariationalMixtures(n_latent, n_people, n_components)
        load_module(mixtures, section(arrays, "mixtures"))
        projection = Projection(**section(arrays, "projection"))
        return LatentScorer(self.vectorise, arrays["reference"], projection, mixtures)


class CovarianceVUBM(BackgroundModel):
    """On each band's channel covariances, in the tangent space at the enrolment's mean."""

    name = "vubm"
    feature = "covariance"
    fit_reference = staticmethod(reference_whitener)
    vectorise = staticmethod(tangent_vectors)

    def _extractor(self) -> Extractor:
        return band_covariances


def _mean_and_spread(features: np.ndarray) -> np.ndarray:
    compressed = np.arcsinh(features)
    return np.stack([compressed.mean(axis=0), compressed.std(axis=0) + 1e-6])


def _standard_scores(features: np.ndarray, reference: np.ndarray) -> np.ndarray:
    standard = (np.arcsinh(features) - reference[0]) / reference[1]
    return standard.reshape(len(features), -1).astype(np.float32)


class EntropyVUBM(BackgroundModel):
    """On the network's 40 features per channel, compressed by arcsinh and standardised."""

    name = "vubm-entropy"
    feature = "entropy"
    fit_reference = staticmethod(_mean_and_spread)
    vectorise = staticmethod(_standard_scores)

    def _extractor(self) -> Extractor:
        return feature_library.feature_matrix
