"""Kullback-Leibler divergences between Gaussians, and the bound for a mixture.

These are Propositions 3 and 4 of Tran, Tran, Ma and Nguyen (NSS 2019). The paper prints the
log-determinant's factor as -n/2; it is -1/2.
"""

import torch
from torch import Tensor


def gaussian_kl(mean_f: Tensor, var_f: Tensor, mean_g: Tensor, var_g: Tensor) -> Tensor:
    """KL(f ‖ g) in nats for Gaussians with diagonal covariances.

    ½ Σ_i [(var_f + (mean_f - mean_g)²) / var_g - 1 - ln(var_f / var_g)]

    The arguments broadcast against each other as ``(..., n_dims)``; the result is ``(...)``.
    """
    spread = (var_f + (mean_f - mean_g) ** 2) / var_g
    return 0.5 * (spread - 1 - var_f.log() + var_g.log()).sum(-1)


def full_gaussian_kl(mean_f: Tensor, cov_f: Tensor, mean_g: Tensor, cov_g: Tensor) -> Tensor:
    """KL(f ‖ g) in nats, for means ``(..., n_dims)`` and covariances ``(..., n_dims, n_dims)``.

    The divergence does not depend on the basis, so it is `gaussian_kl` in the one where g is
    white and f is diagonal.
    """
    whiten = torch.linalg.inv(torch.linalg.cholesky(cov_g))
    var_f, axes = torch.linalg.eigh(whiten @ cov_f @ whiten.mT)
    offset = (axes.mT @ whiten @ (mean_f - mean_g).unsqueeze(-1)).squeeze(-1)
    return gaussian_kl(offset, var_f, torch.zeros_like(offset), torch.ones_like(var_f))


def mixture_kl_bound(log_weights: Tensor, divergences: Tensor) -> Tensor:
    """The upper bound -ln Σ_k α_k exp(-D_k) on KL(f ‖ Σ_k α_k g_k), where D_k = KL(f ‖ g_k).

    Both arguments are ``(..., n_components)``; the result is ``(...)``.
    """
    return -torch.logsumexp(log_weights - divergences, dim=-1)
