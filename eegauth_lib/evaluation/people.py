"""Who is locked out, who is easy to imitate, and who passes as whom."""

import numpy as np
import pandas as pd

from ..constants import FLOOR_SCORE
from .index import Attempts, ScoreIndex, Threshold, as_index, decide

#: The share of people in each tail: of one mean score (Doddington), of two (Yager and Dunstone).
TAIL, QUARTER = 0.025, 0.25

#: Each of two aliases must get this share of the way from the other's typical impostor to them,
LEAST_SHARE = 0.75
#: which is this much further than most people's nearest look-alike gets,
LEAST_LEAD = 0.35
#: and stand this many robust standard deviations above that impostor.
LEAST_DEVIATIONS = 2
#: A model with a higher EER confuses so many people that a pair means nothing.
MOST_EER = 0.25


def per_person(scores: pd.DataFrame | ScoreIndex, threshold: Threshold = None) -> pd.DataFrame:
    """How often each person is locked out, is imitated, and passes as others.

    Parameters
    ----------
    scores
        One model's score table, or its `ScoreIndex`.
    threshold
        One for everyone, one for each of `ScoreIndex.people` as claimed, or None for the decisions
        stored in `accepted`.

    Returns
    -------
    DataFrame
        A row per `person`. Their own attempts give `n_genuine`, `false_rejects` and `frr`; others'
        attempts to pass as them `n_impostor`, `false_accepts` and `far`; and their attempts to pass
        as others `n_attacks`, `break_ins` and `attack_rate`. A rate without attempts is NaN.

    Examples
    --------
    >>> table = evaluation.per_person(scores)
    >>> most_locked_out = table.nlargest(3, "frr")
    """
    index = as_index(scores)
    genuine, impostor = index.genuine, index.impostor
    accepts, rejects = index.errors(threshold)
    table = {"person": index.people}
    for attempts, role, errors, (total, count, rate) in (
        (genuine, genuine.claimed, rejects, ("n_genuine", "false_rejects", "frr")),
        (impostor, impostor.claimed, accepts, ("n_impostor", "false_accepts", "far")),
        (impostor, impostor.actual, accepts, ("n_attacks", "break_ins", "attack_rate")),
    ):
        table[total] = attempts.sum_by(role, attempts.per_pair).astype(int)
        table[count] = attempts.sum_by(role, errors).astype(errors.dtype)
        weight = attempts.weight
        table[rate] = _ratio(attempts, role, attempts.per_pair * weight, errors * weight)
    return pd.DataFrame(table)


def person_thresholds(scores: pd.DataFrame | ScoreIndex, far: float | None = None) -> np.ndarray:
    """A threshold for each person: at their own equal error, or at a target FAR.

    These are picked on the test scores, so they flatter. People who lack a kind of attempt get
    the threshold of the pooled scores.

    Parameters
    ----------
    scores
        One model's score table, or its `ScoreIndex`.
    far
        The most FAR that each person may have, or None for their own equal error.

    Returns
    -------
    ndarray
        ``(n_people,)``, in the order of `ScoreIndex.people`.

    Examples
    --------
    >>> thresholds = evaluation.person_thresholds(scores, far=0.05)
    >>> table = evaluation.per_person(scores, thresholds)
    """
    index = as_index(scores)
    curves = (roc or index.roc for roc in index.person_rocs)
    return np.array([r.eer_threshold if far is None else r.threshold_at_far(far) for r in curves])


def personal_rates(
    scores: pd.DataFrame | ScoreIndex, far: float | None = None
) -> tuple[float, float]:
    """The pooled FAR and FRR when everyone has their own threshold, from `person_thresholds`.

    Parameters
    ----------
    scores
        One model's score table, or its `ScoreIndex`.
    far
        The most FAR that each person may have, or None for their own equal error.

    Examples
    --------
    >>> far, frr = evaluation.personal_rates(scores, far=0.05)
    >>> bool(far <= 0.05)
    True
    """
    index = as_index(scores)
    return index.far_and_frr(person_thresholds(index, far))


def closest_impostors(
    scores: pd.DataFrame | ScoreIndex,
    person: object,
    threshold: Threshold = None,
    reverse: bool = False,
) -> pd.DataFrame:
    """Those who claimed to be one person, the highest mean score first.

    Parameters
    ----------
    scores
        One model's score table, or its `ScoreIndex`.
    person
        That person's name.
    threshold
        One for everyone, one for each of `ScoreIndex.people` as claimed, or None for the decisions
        stored in `accepted`.
    reverse
        List instead those whom `person` claimed to be.

    Returns
    -------
    DataFrame
        A row for each `impostor` (with `reverse`, each `claimed`): the `mean_score` of their usable
        attempts, and how many were `accepted` of all their `attempts`.

    Examples
    --------
    >>> list(evaluation.closest_impostors(scores, "sim01"))
    ['impostor', 'mean_score', 'accepted', 'attempts']
    """
    index = as_index(scores)
    impostor = index.impostor
    theirs, others = impostor.claimed, impostor.actual
    if reverse:
        theirs, others = others, theirs
    own = theirs == index.place_of(person)
    counts, sums = impostor.usable_totals
    table = {
        "claimed" if reverse else "impostor": index.people[others[own]],
        "mean_score": pd.Series(sums[own]) / counts[own],
        "accepted": impostor.accepted(threshold)[own],
        "attempts": impostor.per_pair[own],
    }
    return pd.DataFrame(table).sort_values("mean_score", ascending=False, ignore_index=True)


def worst_attempts(
    scores: pd.DataFrame, person: object, threshold: float | None = None
) -> pd.DataFrame:
    """The rows of a person's genuine probes, the furthest below the threshold first.

    A probe that was scored in several folds appears once, at its worst.

    Parameters
    ----------
    scores
        One model's score table, with `claimed`, `actual` and `score`. `trial` tells probes apart.
    person
        That person's name.
    threshold
        By default each row's own. The result's `threshold` and `accepted` follow it.

    Examples
    --------
    >>> worst = evaluation.worst_attempts(scores, "sim01")
    >>> where_to_look = worst[["file", "onset"]].head(3)
    """
    rows = scores[(scores["claimed"] == person) & (scores["actual"] == person)]
    score = rows["score"]
    rows = rows.assign(threshold=rows.get("threshold", np.nan) if threshold is None else threshold)
    if threshold is not None or "accepted" not in rows:
        rows = decide(rows)
    margin = np.where(score == FLOOR_SCORE, -np.inf, score - rows["threshold"].fillna(0))
    rows = rows.iloc[margin.argsort(kind="stable")]
    return rows.drop_duplicates("trial") if "trial" in rows else rows


def impostor_pairs(scores: pd.DataFrame | ScoreIndex, threshold: Threshold = None) -> pd.DataFrame:
    """`impostor_matrix` as a row for each pair that was compared, for cohorts too large for it.

    Parameters
    ----------
    scores
        One model's score table, or its `ScoreIndex`.
    threshold
        One for everyone, one for each of `ScoreIndex.people` as claimed, or None for the decisions
        stored in `accepted`.

    Returns
    -------
    DataFrame
        For each `claimed` and `actual`: how many were `accepted` of their `attempts`, and that
        share as `far`.

    Examples
    --------
    >>> easiest = evaluation.impostor_pairs(scores).nlargest(3, "far")
    """
    index = as_index(scores)
    impostor = index.impostor
    accepted = impostor.accepted(threshold)
    return pd.DataFrame(
        {
            "claimed": pd.Categorical.from_codes(impostor.claimed, index.people),
            "actual": pd.Categorical.from_codes(impostor.actual, index.people),
            "accepted": accepted,
            "attempts": impostor.per_pair,
            "far": accepted / impostor.per_pair,
        }
    )


def impostor_matrix(scores: pd.DataFrame | ScoreIndex, threshold: Threshold = None) -> pd.DataFrame:
    """Who passes as whom: the share of impostor attempts accepted, for each pair of people.

    Parameters
    ----------
    scores
        One model's score table, or its `ScoreIndex`.
    threshold
        One for everyone, one for each of `ScoreIndex.people` as claimed, or None for the decisions
        stored in `accepted`.

    Returns
    -------
    DataFrame
        ``(n_people, n_people)``, claimed (rows) by actual (columns). Pairs that were never
        compared, and the diagonal, are NaN.

    Examples
    --------
    >>> evaluation.impostor_matrix(scores).shape
    (8, 8)
    """
    index = as_index(scores)
    impostor, people = index.impostor, index.people
    matrix = np.full((len(people), len(people)), np.nan)  # far quicker than a pivot of the pairs
    matrix[impostor.claimed, impostor.actual] = impostor.accepted(threshold) / impostor.per_pair
    return pd.DataFrame(matrix, people.rename("claimed"), people.rename("actual"), copy=False)


def menagerie(scores: pd.DataFrame | ScoreIndex) -> pd.DataFrame:
    """Each person's mean scores and own EER, and the animals that they resemble.

    Goats have the lowest 2.5% of `genuine_mean`; lambs the highest of `impostor_mean` (others
    claiming them); wolves the highest of `attack_mean` (they claiming others). The outer quarters
    of `genuine_mean` and `impostor_mean` give doves (high, low), worms (low, high), chameleons
    (high, high) and phantoms (low, low). Labels are ranks within the cohort: even a flawless
    system has a goat.

    Parameters
    ----------
    scores
        One model's score table, or its `ScoreIndex`.

    Returns
    -------
    DataFrame
        A row per `person`, with the three means, `eer`, and a true-or-false column for each animal,
        such as `goat`. `animal` lists a person's labels, or says "sheep".

    Examples
    --------
    >>> table = evaluation.menagerie(scores)
    >>> goats = table.loc[table["goat"], "person"]
    """
    index = as_index(scores)
    genuine, impostor = index.genuine, index.impostor
    own = _ratio(genuine, genuine.claimed, *genuine.usable_totals)
    others = _ratio(impostor, impostor.claimed, *impostor.usable_totals)
    attack = _ratio(impostor, impostor.actual, *impostor.usable_totals)
    # Someone with no usable attempt has no mean, and is the hardest of all to recognise.
    never_usable = own.isna() & own.index.isin(genuine.claimed)
    animals = pd.DataFrame(
        {
            "goat": _lowest(own, TAIL) | never_usable,
            "lamb": _lowest(-others, TAIL),
            "wolf": _lowest(-attack, TAIL),
            "dove": _lowest(-own) & _lowest(others),
            "worm": _lowest(own) & _lowest(-others),
            "chameleon": _lowest(-own) & _lowest(-others),
            "phantom": _lowest(own) & _lowest(others),
        }
    )
    return pd.DataFrame(
        {
            "person": index.people,
            "genuine_mean": own,
            "impostor_mean": others,
            "attack_mean": attack,
            "eer": [roc.eer if roc else np.nan for roc in index.person_rocs],
            "animal": [", ".join(animals.columns[row]) or "sheep" for row in animals.to_numpy()],
            **animals,
        }
    )


def likely_aliases(scores: pd.DataFrame) -> list[tuple[str, str]]:
    """Pairs of names that may be one person.

    Each of a pair passes for the other about as well as they do for themselves, and far better
    than anyone else does. A model with an EER over 25% names nobody.

    Parameters
    ----------
    scores
        One model's score table, with `fold`, `claimed`, `actual` and `score`.

    Returns
    -------
    list of (str, str)
        The pairs, the most alike first.

    Examples
    --------
    >>> evaluation.likely_aliases(scores)
    []
    """
    usable = scores.loc[scores["score"] > FLOOR_SCORE, ["fold", "claimed", "actual", "score"]]
    pairs = usable.groupby(["fold", "claimed", "actual"], observed=True).median().reset_index()
    fold, score = pairs["fold"], pairs["score"]
    claimed = pairs["claimed"].astype(str)
    actual = pairs["actual"].astype(str)
    own = score.where(claimed == actual).groupby([fold, claimed]).transform("max")
    others = score.mask(claimed == actual)
    usual = others.groupby([fold, claimed]).transform("median")
    lead = others - usual
    spread = 1.48 * lead.abs().groupby(fold).transform("median")

    def mutual(values: pd.Series) -> pd.Series:
        """The lesser of A as B and B as A, over the folds."""
        means = values.groupby([claimed, actual]).mean()
        return np.minimum(means, means.reindex(means.index.swaplevel()).to_numpy())

    share = mutual(lead / (own - usual).where(own > usual)).clip(upper=1)
    deviations = mutual(lead / spread)
    nearest = share.groupby("claimed").max().quantile(0.5, "lower")
    is_alike = share >= max(LEAST_SHARE, nearest + LEAST_LEAD)
    found = deviations[is_alike & (deviations >= LEAST_DEVIATIONS)].sort_values(ascending=False)
    if found.empty or ScoreIndex(scores).roc.eer > MOST_EER:
        return []
    return [(first, second) for first, second in found.index if first < second]


def _ratio(attempts: Attempts, role: np.ndarray, counts: np.ndarray, sums: np.ndarray) -> pd.Series:
    """Each person's sum over their count, from those of each pair; NaN if they have none."""
    return pd.Series(attempts.sum_by(role, sums)) / attempts.sum_by(role, counts)


def _lowest(values: pd.Series, share: float = QUARTER) -> pd.Series:
    return values < values.quantile(share)
