"""A row of figures for each model: the contents of summary.csv."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..constants import FLOOR_SCORE, WEIGHT
from ..datasets.ordering import natural_key
from ..errors import InputError, some
from .bootstrap import CAUTION, Bootstrap
from .fusion import by_recording
from .index import ScoreIndex, rank_1, select_attempts, share_of, split_models, weights_of
from .intervals import MAX_FMR, Estimate, attempts_needed, verdict
from .metrics import Costs, cllr, d_prime, min_cllr
from .protocols import GAPS, MIXED, common_gap

#: The column that holds the FRR at each FAR.
OPERATING_POINTS = {"frr_at_far_1pct": 1e-2, "frr_at_far_0.1pct": 1e-3, "frr_at_far_0.01pct": 1e-4}
NOT_LABELS = {
    *("model", "fold", "claimed", "actual", "kind", "recording", "trial", "file", "onset"),
    *("delay", "reason", "score", "threshold", "accepted", "llr", WEIGHT),
    *("n_trials", "whole_recording"),
}


def summarise(
    scores: pd.DataFrame,
    *,
    by: str | Sequence[str] | None = None,
    gap: str | Mapping[str, str] = "minutes",
    simulated: bool = False,
    costs: Costs | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> pd.DataFrame:
    """Every measure of every model in a score table.

    Parameters
    ----------
    scores
        A table with `claimed`, `actual` and `score`. FAR and FRR need `accepted`, Cllr needs `llr`,
        and `rank_1` needs `trial`. It uses `model`, `kind`, `fold` and `probe_weight` where it has
        them.
    by
        One column or several, such as "task" or "day". There is then a row for each model and each
        value, from the attempts whose probe has the value.
    gap
        What lies between enrolment and probe: "nothing", "minutes" or "days", or one of them for
        each person. The verdict depends on it.
    simulated
        Whether the data were simulated. If so, the verdict is never "met".
    costs
        The application that `min_dcf` and `actual_dcf` are for; by default `Costs()`.
    resamples, seed
        How many times `Bootstrap` draws the people, and the seed of those draws.

    Returns
    -------
    DataFrame
        A row per `model`, with `eer`, `far`, `frr` and the other columns that docs/evaluation.md
        defines. Rates are fractions. A figure that the table cannot support is NaN.

    Examples
    --------
    >>> table = evaluation.summarise(scores, by="task", simulated=True)
    >>> list(table)[:5]
    ['model', 'task', 'eer', 'eer_low', 'eer_high']
    """
    if by:
        options = {"gap": gap, "simulated": simulated, "costs": costs, "resamples": resamples}
        return _by_groups(scores, [by] if isinstance(by, str) else by, options | {"seed": seed})
    each, gap = ({}, gap) if isinstance(gap, str) else (gap, common_gap(gap.values()))
    rows = []
    for model, own in split_models(scores):
        try:
            bootstrap = Bootstrap(own, resamples=resamples, seed=seed)
        except InputError as error:
            raise InputError(f"Cannot summarise {model}. {error}") from error
        index, rates = bootstrap.index, bootstrap.rates()
        far, frr = rates.far.value, rates.frr.value
        judged = verdict(rates, gap=gap, simulated=simulated)
        rows.append(
            {
                "model": model,
                **_with_interval("eer", bootstrap.eer),
                **_with_interval("far", rates.far),
                "far_upper": rates.far_upper,
                **_with_interval("frr", rates.frr),
                "frr_upper": rates.frr_upper,
                "balanced_accuracy": 1 - (far + frr) / 2,
                "n_genuine": len(index.genuine),
                "n_impostor": len(index.impostor),
                "false_rejects": rates.false_rejects,
                "false_accepts": rates.false_accepts,
                "n_people": len(index.people) if index.has_names else np.nan,
                "n_pairs": index.n_pairs if index.has_names else np.nan,
                "n_genuine_probes": index.genuine.n_probes,
                "n_impostor_probes": index.impostor.n_probes,
                **_unusable(own),
                **_enrolled_impostors(own),
                **_operating_points(index),
                "rank_1": rank_1(own),
                "auc": index.roc.auc,
                "d_prime": d_prime(*index.weighted_scores),
                **_detection_costs(costs or Costs(), index, far, frr),
                **_calibration(own),
                "gap": gap,
                "simulated": simulated,
                "verdict": judged.outcome,
                "verdict_reason": judged.reason,
                "n_independent": bootstrap.independent_impostors,
                "attempts_needed": attempts_needed(MAX_FMR),
                "warning": _warning(index, frr),
                **(_by_gap(own, each, resamples, seed) if gap == MIXED else {}),
            }
        )
    return pd.DataFrame(rows)


def summarise_recordings(
    scores: pd.DataFrame, *, resamples: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """Each model's errors when a whole recording makes one decision.

    Parameters
    ----------
    scores
        A study's `decisions`. Or any score table with `claimed`, `actual`, `trial` and `accepted`,
        whose trials then vote, as in `by_recording`.
    resamples, seed
        How many times `Bootstrap` draws the people, and the seed of those draws.

    Returns
    -------
    DataFrame
        A row per `model`: `recording_far` and `recording_frr`, each with `_low` and `_high` for its
        interval, and the decisions counted in `n_genuine_recordings` and `n_impostor_recordings`.

    Examples
    --------
    >>> list(evaluation.summarise_recordings(scores))[:3]
    ['model', 'recording_far', 'recording_far_low']
    """
    decisions = scores[scores["whole_recording"]] if "n_trials" in scores else by_recording(scores)
    names = "recording_far", "recording_frr", "n_genuine_recordings", "n_impostor_recordings"
    return summarise_decisions(decisions, names, resamples, seed)


def summarise_decisions(
    decisions: pd.DataFrame, names: Sequence[str], resamples: int, seed: int
) -> pd.DataFrame:
    """Each model's FAR, FRR, and genuine and impostor decisions, under these four `names`."""
    rows = []
    for model, own in split_models(decisions):
        genuine, impostor = select_attempts(own)
        if genuine.any() and impostor.any():
            rates = Bootstrap(own, resamples=resamples, seed=seed).rates()
            far, frr, n_genuine, n_impostor = names
            row = {
                "model": model,
                **_with_interval(far, rates.far),
                **_with_interval(frr, rates.frr),
            }
            rows.append(row | {n_genuine: genuine.sum(), n_impostor: impostor.sum()})
    return pd.DataFrame(rows, columns=None if rows else ["model"])


def label_columns(scores: pd.DataFrame) -> list[str]:
    """Those that describe a probe, and that figures can be grouped by."""
    return [name for name in scores.columns if name not in NOT_LABELS]


def _by_groups(scores: pd.DataFrame, by: Sequence[str], options: dict[str, Any]) -> pd.DataFrame:
    spelling = {str(name).casefold(): name for name in scores.columns}
    if unknown := [name for name in by if name.casefold() not in spelling]:
        raise InputError(
            f"These scores have no column {some(map(repr, unknown))}. Choose from "
            f"{some(label_columns(scores), 30)}. A study keeps a column of yours that singles "
            "people out only if it is run with that as `by`."
        )
    columns, parts = [spelling[name.casefold()] for name in by], []
    for model, own in split_models(scores):
        has_strangers = "kind" in own and (own["kind"] == "stranger").any()
        # Iterating over the groups would hold two more copies of all the rows.
        group = own.groupby(columns, observed=True, dropna=False).ngroup().to_numpy(np.int32)
        first = ~pd.Index(group).duplicated()
        found = zip(own.loc[first, columns].itertuples(False, None), group[first], strict=True)
        for values, number in sorted(found, key=lambda each: natural_key(str(each[0]))):
            part = _group_figures(own[group == number], has_strangers, options)
            parts.append(part.assign(model=model, **dict(zip(columns, values, strict=True))))
    order = dict.fromkeys(["model", *columns, *max((part.columns for part in parts), key=len)])
    return pd.concat(parts, ignore_index=True)[list(order)]


def _group_figures(
    rows: pd.DataFrame, has_strangers: bool, options: dict[str, Any]
) -> pd.DataFrame:
    """A group that lacks genuine attempts or impostors has its counts, and no rates."""
    genuine, impostor = select_attempts(rows, "stranger" if has_strangers else None)
    if genuine.any() and impostor.any():
        return summarise(rows, **options)
    return pd.DataFrame({"n_genuine": [genuine.sum()], "n_impostor": impostor.sum()})


def _by_gap(
    scores: pd.DataFrame, gaps: Mapping[str, str], resamples: int, seed: int
) -> dict[str, float]:
    """The figures of each gap's people alone: their own attempts, and impostors' on them."""
    figures: dict[str, float] = {}
    for gap in GAPS:
        own = scores[scores["claimed"].isin([name for name in gaps if gaps[name] == gap])]
        if all(kind.any() for kind in select_attempts(own)):
            bootstrap = Bootstrap(own, resamples=resamples, seed=seed)
            rates = bootstrap.rates()
            for name, rate in (("eer", bootstrap.eer), ("far", rates.far), ("frr", rates.frr)):
                figures |= _with_interval(f"{gap}_{name}", rate)
            figures[f"{gap}_n_people"] = own["claimed"].nunique()
    return figures


def _with_interval(name: str, estimate: Estimate) -> dict[str, float]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _unusable(scores: pd.DataFrame) -> dict[str, float]:
    """Distinct genuine probes that gave no score, and their share of genuine attempts."""
    genuine = select_attempts(scores)[0]
    is_unusable = scores["score"].to_numpy() == FLOOR_SCORE
    unusable = scores[genuine & is_unusable]
    distinct = unusable.drop_duplicates(["actual", "trial"]) if "trial" in scores else unusable
    share = share_of(scores, genuine, is_unusable)
    return {"n_unusable": len(distinct), "failure_to_acquire": share}


def _enrolled_impostors(scores: pd.DataFrame) -> dict[str, float]:
    """Attempts by other enrolled people, who are known to the model and easier to refuse."""
    if not {"kind", "accepted"} <= set(scores):
        return {"far_enrolled": np.nan, "n_enrolled": 0}
    rows = (scores["kind"] == "enrolled").to_numpy()
    far = share_of(scores, rows, scores["accepted"].to_numpy(bool))
    return {"far_enrolled": far, "n_enrolled": rows.sum()}


def _operating_points(index: ScoreIndex) -> dict[str, float]:
    """A FAR is supported if there are enough distinct probes to show it by making no error."""
    probes = index.impostor.n_probes
    return {
        column: index.roc.frr_at_far(far) if probes >= attempts_needed(far) else np.nan
        for column, far in OPERATING_POINTS.items()
    }


def _detection_costs(costs: Costs, index: ScoreIndex, far: float, frr: float) -> dict[str, float]:
    return {
        "min_dcf": costs.minimum(index.roc),
        "actual_dcf": float(costs.detection_cost(far, frr)),
        "impostor_prior": costs.impostor_prior,
        "false_accept_cost": costs.false_accept,
        "false_reject_cost": costs.false_reject,
    }


def _calibration(scores: pd.DataFrame) -> dict[str, float]:
    """Cllr of the stored ratios, over usable attempts. Without ratios there is only its minimum."""
    calibrated = "llr" in scores and scores["llr"].notna().any()
    values = scores["llr" if calibrated else "score"].to_numpy(float)
    measured = (scores["score"] != FLOOR_SCORE).to_numpy() & ~np.isnan(values)
    genuine, impostor = (kind & measured for kind in select_attempts(scores))
    ratios = values[genuine], values[impostor]
    weights = weights_of(scores, genuine), weights_of(scores, impostor)
    return {
        "cllr": cllr(*ratios, *weights) if calibrated else np.nan,
        "min_cllr": min_cllr(*ratios, *weights),
    }


def _warning(index: ScoreIndex, frr: float) -> str:
    warnings = {
        "Most genuine attempts are locked out, so a low FAR means little.": frr > 0.5,
        "The scores look inverted: impostors outscore genuine attempts.": index.roc.looks_inverted,
        CAUTION: not index.has_names,
    }
    return " ".join(text for text, applies in warnings.items() if applies)
