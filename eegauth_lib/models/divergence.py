"""Kullback-Leibler divergences between Gaussians, and the bound for a mixture.

These are Propositions 3 and 4 of Tran, Tran, Ma and Nguyen (NSS 2019). The paper prints the
log-determinant's factor as -n/2; it is -1/2.
"""

import numpy as np
from numpy.typing import ArrayLike


def gaussian_kl(
    mean_f: ArrayLike, var_f: ArrayLike, mean_g: ArrayLike, var_g: ArrayLike
) -> np.ndarray:
    """The Kullback-Leibler divergence KL(f ‖ g) for Gaussians with diagonal covariances.

        ½ Σ_i [(var_f + (mean_f - mean_g)²) / var_g - 1 - ln(var_f / var_g)]

    Parameters
    ----------
    mean_f, var_f, mean_g, var_g
        The means and variances of f and g. They broadcast against each other as (..., n_dims).

    Returns
    -------
    ndarray
        (...), in nats.

    Examples
    --------
    >>> print(models.gaussian_kl([0, 0], 1, [3, 4], 1))  # half the squared distance
    12.5
    """
    mean_f, var_f, mean_g, var_g = map(np.asarray, (mean_f, var_f, mean_g, var_g))
    spread = (var_f + (mean_f - mean_g) ** 2) / var_g
    return 0.5 * (spread - 1 - np.log(var_f / var_g)).sum(axis=-1)


def full_gaussian_kl(
    mean_f: ArrayLike, cov_f: ArrayLike, mean_g: ArrayLike, cov_g: ArrayLike
) -> np.ndarray:
    """KL(f ‖ g) for Gaussians with full covariances.

    The divergence does not depend on the basis, so it is `gaussian_kl` in the one where g is white
    and f is diagonal.

    Parameters
    ----------
    mean_f, mean_g
        (..., n_dims).
    cov_f, cov_g
        (..., n_dims, n_dims), positive definite.

    Returns
    -------
    ndarray
        (...), in nats.

    Examples
    --------
    >>> print(models.full_gaussian_kl([0, 0], np.eye(2), [3, 4], np.eye(2)))
    12.5
    """
    mean_f, cov_f, mean_g, cov_g = map(np.asarray, (mean_f, cov_f, mean_g, cov_g))
    whiten = np.linalg.inv(np.linalg.cholesky(cov_g))
    var_f, axes = np.linalg.eigh(whiten @ cov_f @ whiten.mT)
    offset = (axes.mT @ whiten @ (mean_f - mean_g)[..., None])[..., 0]
    return gaussian_kl(offset, var_f, 0, 1)


def mixture_kl_bound(log_weights: ArrayLike, divergences: ArrayLike) -> np.ndarray:
    """The upper bound -ln Σ_k α_k exp(-D_k) on KL(f ‖ Σ_k α_k g_k), for a mixture of the g_k.

    Parameters
    ----------
    log_weights
        (..., n_components): ln α_k, for weights that sum to 1.
    divergences
        (..., n_components): D_k = KL(f ‖ g_k), in nats.

    Returns
    -------
    ndarray
        (...), in nats.

    Examples
    --------
    >>> print(models.mixture_kl_bound(np.log([0.5, 0.5]), [0, 100]).round(3))  # ln 2
    0.693
    """
    return -np.logaddexp.reduce(np.asarray(log_weights) - np.asarray(divergences), axis=-1)
