"""How often the 95% intervals and bounds hold the truth, on simulated dependent scores."""

from collections.abc import Iterator

import pandas as pd

from eegauth_lib.evaluation import Bootstrap, ScoreIndex, compare
from eegauth_lib.evaluation.intervals import interval

from .simulated_scores import Population
from .table import Row

#: The number of people, the probes of each, and the population that they are drawn from.
SCENARIOS = [
    (18, 30, Population(eer=0.05, far=0.01, dependence=0.0)),
    (8, 30, Population(eer=0.05, far=0.01, dependence=0.3)),
    (18, 30, Population(eer=0.05, far=0.01, dependence=0.3)),
    (18, 30, Population(eer=0.05, far=0.01, dependence=0.7)),
    (18, 30, Population(eer=0.005, far=0.001, dependence=0.7)),
    (60, 30, Population(eer=0.05, far=0.01, dependence=0.7)),
    (109, 10, Population(eer=0.005, far=0.001, dependence=0.7)),
]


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


def measure() -> Iterator[Row]:
    for n_people, n_probes, population in SCENARIOS:
        covered = coverage(population, n_people, n_probes, n_studies=400)
        naive = covered.pop("naive FAR")
        yield Row(
            f"Coverage, simulated: {n_people} people, EER {population.eer:.1%}, "
            f"FAR {population.far:.1%}, dependence {population.dependence}",
            ", ".join(f"{name} {share:.0%}" for name, share in covered.items()),
            "95%",
            f"FAR, attempts taken as independent: {naive:.0%}",
        )
