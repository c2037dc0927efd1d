"""The variational universal background model of Tran et al., as we reconstruct it.

This is its linear case, which speaker verification knows under other names. The encoder is
regularised within-class covariance normalisation (WCCN), its output is scaled to unit length, and
the score is close to a cosine, set against a pool of other people.

The two propositions are in `divergence.py`, and the mixtures that use them in `mixtures.py`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.extmath import randomized_svd

from .._utils.threads import one_thread
from ..errors import InputError
from .mixtures import Mixture, adapt_mixture, fit_mixture, log_ratio, stack, stretches


class Template(NamedTuple):
    mixture: Mixture
    in_pool: Any = -1  # the person's own place in the pool, if they have one


class VariationalUBM(BaseEstimator):
    """Scores vectors (n_trials, n_features) by ln(p(z | claimed person) / p(z | pool)).

    A linear encoder E gives each trial a Gaussian q(z|x), the decoder is its inverse, and each
    person is a Gaussian mixture over z. Training lowers, for every trial and its own person,

        reconstruction + bound = -ln |det E| - ln Σ_k α_k exp(-KL(q ‖ g_k)) + a constant.

    The trained people's mixtures are then pooled, and anyone else gets a mixture from `adapt`.

    Parameters
    ----------
    n_components
        The Gaussians in a person's mixture.
    n_own_axes
        The directions in which they are as much wider as the person's trials vary.
    n_axes
        The encoder is learned on this many principal axes, and passes the rest unchanged.
    drift, noise
        A later run strays further than enrolment trials do. So training pretends that each trial is
        disturbed: by the share `drift` of the covariance between people, and in every direction by
        the share `noise` of the whole variance within a person.
    relevance
        The imaginary trials that tie each component to its person's mean.
    precision
        One over the variance of a component, for latent vectors of unit length.
    epochs
        The passes of training. Each lowers the loss in closed form, and the first does nearly all.

    Attributes
    ----------
    classes_ : ndarray
        (n_people,): the trained people, sorted.
    pool_ : Mixture
        Their mixtures, whose `means` are (n_people, n_components, n_features).
    loss_ : ndarray
        (epochs,): the loss in each pass.

    Examples
    --------
    >>> front_end = models.Vectors()
    >>> vectors = front_end.fit_transform(front_end.extractor(trials.X, trials.sfreq))
    >>> ubm = models.VariationalUBM().fit(vectors, trials.table["subject"])
    >>> ubm.decision_function(vectors).shape
    (192, 8)
    """

    def __init__(
        self,
        n_components: int = 2,
        n_own_axes: int = 2,
        n_axes: int = 128,
        drift: float = 0.15,
        noise: float = 0.003,
        relevance: float = 8.0,
        precision: float = 12.0,
        epochs: int = 1,
    ) -> None:
        self.n_components = n_components
        self.n_own_axes = n_own_axes
        self.n_axes = n_axes
        self.drift = drift
        self.noise = noise
        self.relevance = relevance
        self.precision = precision
        self.epochs = epochs

    def fit(self, X: np.ndarray, y: Any) -> Self:
        """Train the encoder on these people, and pool their mixtures.

        Parameters
        ----------
        X
            (n_trials, n_features), as `Vectors` gives.
        y
            (n_trials,): each trial's person.
        """
        self._check_parameters()
        y = np.asarray(y)
        self.classes_ = np.unique(y)
        members = [np.flatnonzero(y == person) for person in self.classes_]
        self.centre_ = X.mean(axis=0)
        centred = X - self.centre_
        with one_thread():
            self.axes_ = randomized_svd(centred, self.n_axes, n_iter=2, random_state=0)[2]
            coordinates = (centred @ self.axes_.T).astype(np.float64)
            variance = float(np.vecdot(centred, centred).mean())
            del centred
            self._train([coordinates[rows] for rows in members], variance)
            z = self.encode(X)
            self.pool_ = stack([self.adapt(z[rows]) for rows in members])
        return self

    def _train(self, people: list[np.ndarray], variance: float) -> None:
        """Take turns at the mixtures, the encoder and the responsibilities, each in closed form."""
        n_trials = sum(map(len, people))
        disturbance, floor = self._disturbance(people, variance)
        responsibilities = [stretches(len(x), self.n_components) for x in people]
        self.loss_ = np.zeros(self.epochs)
        for epoch in range(self.epochs):
            pairs = list(zip(people, responsibilities, strict=True))
            mixtures = [fit_mixture(x, a, self.relevance) for x, a in pairs]

            # The best encoder whitens what the mixtures leave unexplained.
            residuals = np.concatenate(
                [self._residuals(x, a, own) for (x, a), own in zip(pairs, mixtures, strict=True)]
            )
            within = residuals.T @ residuals / n_trials
            root = np.linalg.cholesky(within + disturbance)
            encoder = np.linalg.inv(root).T

            loss = np.log(root.diagonal()).sum() + (disturbance @ encoder * encoder).sum() / 2
            for person, x in enumerate(people):
                z = x @ encoder
                mixture = mixtures[person]._replace(means=mixtures[person].means @ encoder)
                responsibilities[person] = mixture.responsibilities(z)
                imaginary = mixture.divergences(z.mean(axis=0)[None]) - mixture.log_weights
                loss += (mixture.bound(z).sum() + self.relevance * imaginary.sum()) / n_trials
            self.loss_[epoch] = loss
        self.encoder_ = (np.sqrt(floor) * encoder).astype(self.axes_.dtype)

    def _disturbance(self, people: list[np.ndarray], variance: float) -> tuple[np.ndarray, float]:
        """The covariance that `drift` and `noise` add to every trial, and the noise's variance."""
        counts = np.array([len(x) for x in people])
        centres = np.stack([x.mean(axis=0) for x in people])
        between = centres.T @ centres / len(people)
        within = variance - np.vecdot(centres, centres) @ (counts / counts.sum())
        floor = self.noise * (max(within, 0) + self.drift * between.trace()) + 1e-12
        return self.drift * between + floor * np.eye(len(between)), floor

    def _residuals(
        self, x: np.ndarray, responsibilities: np.ndarray, mixture: Mixture
    ) -> np.ndarray:
        """A weighted row for each real and imaginary trial's distance from each component."""
        weights = np.vstack([responsibilities, np.full(self.n_components, self.relevance)])
        residuals = np.vstack([x, x.mean(axis=0)])[:, None] - mixture.means
        return (np.sqrt(weights)[..., None] * residuals).reshape(-1, x.shape[1])

    def encode(self, X: np.ndarray) -> np.ndarray:
        """The mean of q(z|x), at unit length so that a noisy trial shouts no louder than others.

        Parameters
        ----------
        X
            (n_trials, n_features). The result has the same shape.
        """
        z = X - self.centre_
        coordinates = z @ self.axes_.T
        z += (coordinates @ self.encoder_ - coordinates) @ self.axes_
        return _to_unit_length(z)

    def adapt(self, z: np.ndarray) -> Mixture:
        """One person's template, from their encoded trials and nobody else's.

        Parameters
        ----------
        z
            (n_trials, n_features), from `encode`.
        """
        return adapt_mixture(z, self.n_components, self.n_own_axes, self.relevance, self.precision)

    def log_ratio(self, z: np.ndarray, templates: Mixture, in_pool: np.ndarray) -> np.ndarray:
        """(n_trials, n_templates) scores against any templates.

        Parameters
        ----------
        z
            (n_trials, n_features), from `encode`.
        templates
            Mixtures from `adapt`, stacked along a first axis.
        in_pool
            (n_templates,): each template's place in the pool, or -1.
        """
        claimed = -templates.bound(z, self.precision)
        pool = -self.pool_.bound(z, self.precision)
        return log_ratio(claimed, pool, in_pool)

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """(n_trials, n_people) scores as each of the people on whom it was trained.

        Parameters
        ----------
        X
            (n_trials, n_features).
        """
        return self.log_ratio(self.encode(X), self.pool_, np.arange(len(self.pool_.means)))

    @property
    def templates_(self) -> list[Template]:
        """Those of the trained people, in the order of `classes_`."""
        mixtures = zip(*self.pool_, strict=True)
        return [Template(Mixture(*parts), place) for place, parts in enumerate(mixtures)]

    def template(self, z: np.ndarray, earlier: Template | None = None) -> Template:
        """A person's mixture, and their place in the pool if they are evidently in it.

        Parameters
        ----------
        z
            (n_trials, n_features): all their trials, from `encode`.
        earlier
            The template that this one replaces.
        """
        if earlier and earlier.in_pool >= 0:
            return Template(self.adapt(z), earlier.in_pool)
        return Template(self.adapt(z), self._place_in_pool(z.mean(axis=0)))

    @staticmethod
    def stacked(templates: Sequence[Template]) -> Template:
        """Several as one, for `compare`. In double precision, no score depends on the others.

        Parameters
        ----------
        templates
            From `template` or `templates_`.
        """
        mixtures, in_pool = zip(*templates, strict=True)
        return Template(stack(mixtures, np.float64), np.array(in_pool))

    def compare(self, z: np.ndarray, templates: Template) -> np.ndarray:
        """(n_attempts, n_templates) scores.

        Parameters
        ----------
        z
            (n_attempts, n_features): each attempt's encoded trial, or the mean of its several.
            The noise in that mean has partly cancelled, so it is scaled to unit length again.
        templates
            From `stacked`.
        """
        return self.log_ratio(_to_unit_length(z.copy()), *templates)

    def _place_in_pool(self, centre: np.ndarray) -> int:
        """The pooled person whose cosine to it is nearer to 1 than to their closest rival's."""
        centres = _to_unit_length(self.pool_.centre)
        cosines = centres @ centre / (np.linalg.norm(centre) + 1e-20)
        nearest = int(cosines.argmax())
        rival = np.delete(centres @ centres[nearest], nearest).max()
        return nearest if cosines[nearest] > max(0.8, (1 + rival) / 2) else -1

    def to_arrays(self) -> dict[str, np.ndarray]:
        fitted = {"centre": self.centre_, "principal_axes": self.axes_, "encoder": self.encoder_}
        return fitted | self.pool_._asdict()

    def from_arrays(self, arrays: dict[str, np.ndarray]) -> Self:
        self.centre_ = arrays["centre"]
        self.axes_ = arrays["principal_axes"]
        self.encoder_ = arrays["encoder"]
        self.pool_ = Mixture(*(arrays[field] for field in Mixture._fields))
        return self

    def template_to_arrays(self, template: Template) -> dict[str, np.ndarray]:
        return template.mixture._asdict()

    def template_from_arrays(self, arrays: dict[str, np.ndarray], in_pool: int) -> Template:
        return Template(Mixture(**arrays), in_pool)

    def _check_parameters(self) -> None:
        for name, least in {"n_components": 1, "n_own_axes": 0, "n_axes": 1, "epochs": 1}.items():
            if not isinstance(value := getattr(self, name), int | np.integer) or value < least:
                raise InputError(f"{name}={value} must be a whole number of at least {least}.")
        for name in ("noise", "relevance", "precision"):
            if not 0 < getattr(self, name) < np.inf:
                raise InputError(f"{name}={getattr(self, name)} must be above 0.")
        if not 0 <= self.drift <= 1:
            raise InputError(f"drift={self.drift} must be from 0 to 1.")


def _to_unit_length(z: np.ndarray) -> np.ndarray:
    z /= np.sqrt(np.vecdot(z, z))[:, None] + 1e-20
    return z
