"""How often the 95% intervals and bounds hold the truth, on simulated dependent scores."""

from collections.abc import Iterator

from tests.support.simulated_scores import Population, coverage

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
