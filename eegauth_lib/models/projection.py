"""Feature vectors to a coordinate per enrolled person: near 1 for their own trials, else near 0."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

SQUASH_SCALE = 1.4  # in units of the features' RMS deviation
WHITENING_SHRINKAGE = 2.0  # in units of the mean within-person variance
RIDGE = 0.1
#: Larger enrolments are summarised by this many vectors, so that fitting grows linearly.
MAX_BASIS = 1500


@dataclass
class Projection:
    """Centring, squashing, shrunk within-person whitening, unit length, then kernel ridge."""

    centre: np.ndarray  # (n_features,)
    spread: np.ndarray  # ()
    nuisance_axes: np.ndarray  # (n_axes, n_features): where one person's trials vary
    damping: np.ndarray  # (n_axes,): the share that whitening takes off each axis
    landmarks: np.ndarray  # (n_landmarks, n_features)
    weights: np.ndarray  # (n_landmarks, n_people)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        squashed = _squash(vectors, self.centre, self.spread)
        whitened = _whiten(squashed, self.nuisance_axes, self.damping)
        return _kernel(whitened, self.landmarks) @ self.weights


def fit_projection(vectors: np.ndarray, people: np.ndarray) -> tuple[Projection, np.ndarray]:
    """Fit to ``(n_trials, n_features)`` vectors and their people's indices.

    Also returns each trial's leave-one-out coordinates; in-sample ones are far too tight.
    """
    members = [np.flatnonzero(people == person) for person in range(people.max() + 1)]
    centre = vectors.mean(axis=0)
    spread = np.asarray(SQUASH_SCALE * np.sqrt(vectors.var(axis=0).mean() + 1e-12))
    squashed = _squash(vectors, centre, spread)
    axes, damping = _nuisance(squashed, people, members)
    whitened = _whiten(squashed, axes, damping)

    per_person = max(1, MAX_BASIS // len(members))
    stretches = [part for own in members for part in np.array_split(own, min(len(own), per_person))]
    landmarks = _unit_length(np.stack([whitened[part].mean(axis=0) for part in stretches]))
    weights, left_out = _kernel_ridge(whitened, landmarks, np.eye(len(members))[people])
    return Projection(centre, spread, axes, damping, landmarks, weights), left_out


def _squash(vectors: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """No single feature, such as a loose electrode's, can outvote the others."""
    deviations = (vectors - centre) / spread
    return np.tanh(deviations, out=deviations)


def _nuisance(
    vectors: np.ndarray, people: np.ndarray, members: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    means = np.stack([vectors[own].mean(axis=0) for own in members])
    sample = np.linspace(0, len(vectors) - 1, min(len(vectors), MAX_BASIS)).astype(int)
    residuals = vectors[sample] - means[people[sample]]
    # The principal axes, from the smaller of the two Gram matrices.
    wide = residuals.shape[1] > len(residuals)
    gram = residuals @ residuals.T if wide else residuals.T @ residuals
    variances, eigenvectors = np.linalg.eigh(gram)
    kept = variances > 1e-5 * variances[-1]
    axes = eigenvectors[:, kept].T
    floor = WHITENING_SHRINKAGE * variances.mean()
    damping = 1 - np.sqrt(floor / (variances[kept] + floor))
    return _unit_length(axes @ residuals if wide else axes), damping


def _whiten(vectors: np.ndarray, axes: np.ndarray, damping: np.ndarray) -> np.ndarray:
    vectors -= (vectors @ axes.T * damping) @ axes
    return _unit_length(vectors)


def _unit_length(vectors: np.ndarray) -> np.ndarray:
    vectors /= np.sqrt(np.vecdot(vectors, vectors))[:, None] + 1e-20
    return vectors


def _kernel(vectors: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The Gaussian kernel exp(-|a - b|² / 2), for vectors of unit length."""
    return np.exp((vectors @ landmarks.T).astype(np.float64) - 1)


def _kernel_ridge(
    vectors: np.ndarray, landmarks: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Nyström's form, which is exact when every vector is a landmark."""
    design = _kernel(vectors, landmarks)
    penalty = _kernel(landmarks, landmarks) + 1e-4 * np.eye(len(landmarks))  # repeats are singular
    root = np.linalg.cholesky(design.T @ design + RIDGE * penalty)
    basis = scipy.linalg.solve_triangular(root, design.T, lower=True, overwrite_b=True)
    coefficients = basis @ targets
    leverage = np.vecdot(basis.T, basis.T)[:, None]
    left_out = (basis.T @ coefficients - leverage * targets) / (1 - leverage)
    return scipy.linalg.solve_triangular(root.T, coefficients), left_out
