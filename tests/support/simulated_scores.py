"""Simulated score tables whose true error rates are known, and whose attempts are dependent."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from eegauth_lib.evaluation import Bootstrap, ScoreIndex, compare
from eegauth_lib.evaluation.intervals import interval


@dataclass(frozen=True)
class Population:
    """Unit-variance Gaussian scores, of which `dependence` of the variance belongs to people.

    A genuine score has its person's effect. An impostor's has equal effects of the claimed person,
    of the presenter, and of how alike the two are.
    """

    eer: float = 0.05
    far: float = 0.01
    dependence: float = 0.3

    @property
    def separation(self) -> float:
        return -2 * NormalDist().inv_cdf(self.eer)

    @property
    def threshold(self) -> float:
        return -NormalDist().inv_cdf(self.far)

    @property
    def frr(self) -> float:
        return NormalDist(self.separation).cdf(self.threshold)

    def sample(
        self, n_people: int, n_probes: int, seed: int = 0, noise_seed: int = 0
    ) -> pd.DataFrame:
        """Each person's probes against everyone. `seed` draws the people, and both the noise."""
        rng = np.random.default_rng(seed)
        goat, lamb, wolf = rng.normal(size=(3, n_people))
        alike = np.triu(rng.normal(size=(n_people, n_people)), 1)
        effect = (lamb[:, None] + wolf + alike + alike.T) / np.sqrt(3)
        np.fill_diagonal(effect, goat)

        trial, claimed = np.divmod(np.arange(n_people**2 * n_probes), n_people)
        actual = trial // n_probes
        genuine = claimed == actual
        noise = np.random.default_rng([seed, noise_seed, 1]).normal(size=len(trial))
        score = (
            self.separation * genuine
            + np.sqrt(self.dependence) * effect[claimed, actual]
            + np.sqrt(1 - self.dependence) * noise
        )
        names = [f"P{number:04}" for number in range(n_people)]
        return pd.DataFrame(
            {
                "model": pd.Categorical.from_codes(np.zeros_like(trial), ["simulated"]),
                "claimed": pd.Categorical.from_codes(claimed, names),
                "actual": pd.Categorical.from_codes(actual, names),
                "kind": pd.Categorical.from_codes(genuine.astype(int), ["stranger", "genuine"]),
                "trial": trial,
                "score": score,
                "threshold": self.threshold,
                "accepted": score >= self.threshold,
                "llr": self.separation * (score - self.separation / 2),
            }
        )


def coverage(population: Population, n_people: int, n_probes: int, n_studies: int) -> pd.Series:
    """The share of simulated studies in which each interval or bound holds the true value."""
    studies = []
    for seed in range(n_studies):
        index, rival = (
            ScoreIndex(population.sample(n_people, n_probes, seed, model)) for model in (0, 1)
        )
        bootstrap = Bootstrap(index, seed=seed)
        rates, eer = bootstrap.rates(), bootstrap.eer
        difference = compare({"one": index, "its equal": rival}, seed=seed).iloc[0]
        naive = interval(rates.far.value, len(index.impostor))
        studies.append(
            {
                "EER": eer.low <= population.eer <= eer.high,
                "FAR": rates.far.low <= population.far <= rates.far.high,
                "FRR": rates.frr.low <= population.frr <= rates.frr.high,
                "far_upper": population.far <= rates.far_upper,
                "frr_upper": population.frr <= rates.frr_upper,
                "EER difference": not difference["distinguishable"],
                "naive FAR": naive.low <= population.far <= naive.high,
            }
        )
    return pd.DataFrame(studies).mean()
