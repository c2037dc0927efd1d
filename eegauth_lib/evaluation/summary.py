"""Tables of figures: summary.csv, and the errors by recording, by "password" and by delay."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..constants import FLOOR_SCORE, WEIGHT
from ..datasets.ordering import natural_key
from ..errors import InputError, some
from .bootstrap import CAUTION, Bootstrap
from .fusion import by_recording
from .index import (
    cmc_of_model,
    group_keys,
    has_both_kinds,
    rows_with,
    select_attempts,
    share_of,
    split_models,
    weights_of,
)
from .intervals import MAX_FMR, Estimate, attempts_needed, those_that_apply, verdict
from .metrics import Costs, cllr, d_prime, min_cllr
from .protocols import GAPS, MIXED, common_gap

#: The column that holds the FRR at each FAR.
OPERATING_POINTS = {"frr_at_far_1pct": 1e-2, "frr_at_far_0.1pct": 1e-3, "frr_at_far_0.01pct": 1e-4}
NOT_LABELS = {
    *("model", "fold", "claimed", "actual", "kind", "recording", "trial", "file", "onset"),
    *("delay", "reason", "score", "threshold", "accepted", "llr", WEIGHT),
    *("n_trials", "whole_recording"),
}
HOUR, DAY = 3600, 86_400
#: Each stretch of time since enrolment, with the seconds at which it ends.
DELAYS = {
    "under 10 minutes": 600,
    "10 to 60 minutes": HOUR,
    "1 to 12 hours": 12 * HOUR,
    "12 hours to 2 days": 2.5 * DAY,
    "3 to 7 days": 7.5 * DAY,
    "8 to 30 days": 30.5 * DAY,
    "over 30 days": np.inf,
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
    resample = partial(Bootstrap, resamples=resamples, seed=seed)
    gaps = {} if isinstance(gap, str) else gap
    overall = gap if isinstance(gap, str) else common_gap(gaps.values())

    def figures(model: str, rows: pd.DataFrame) -> dict[str, Any]:
        try:
            bootstrap = resample(rows)
        except InputError as error:
            raise InputError(f"Cannot summarise {model}. {error}") from error
        row = {"model": model} | _figures(rows, bootstrap, costs or Costs(), overall, simulated)
        for each in GAPS if overall == MIXED else ():
            people = [person for person in gaps if gaps[person] == each]
            if has_both_kinds(own := rows[rows["claimed"].isin(people)]):
                row |= _gap_figures(each, own, resample(own))
        return row

    if by:
        return _by_groups(scores, [by] if isinstance(by, str) else by, figures)
    return pd.DataFrame([figures(*each) for each in split_models(scores)])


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
        if has_both_kinds(own):
            far, frr, *_ = Bootstrap(own, resamples=resamples, seed=seed).rates()
            rows.append((model, *far, *frr, *map(np.sum, select_attempts(own))))
    columns = ["model", *_ends(names[0]), *_ends(names[1]), *names[2:]]
    return pd.DataFrame(rows, columns=columns if rows else ["model"])


def password_table(scores: pd.DataFrame, passwords: str | Mapping[str, str]) -> pd.DataFrame:
    """How often the right and the wrong person get in, with the right and the wrong task.

    Parameters
    ----------
    scores
        A score table with `claimed`, `actual`, `task`, `score` and `accepted`.
    passwords
        The one task that everyone enrolled with, or each person's by name.

    Returns
    -------
    DataFrame
        A row for each `model`, `person` and `task`, the last two being "right" or "wrong". It has
        the `attempts`, the `rate` accepted, and its 95% interval from `low` to `high`.

    Examples
    --------
    >>> table = evaluation.password_table(scores, "left fist")
    >>> table[["person", "task"]].to_numpy().tolist()
    [['right', 'right'], ['wrong', 'right'], ['right', 'wrong'], ['wrong', 'wrong']]
    """
    rows = []
    is_right = _has_password(scores, passwords)
    for model, own in split_models(scores.assign(task=is_right)):
        for task, part in (("right", own[own["task"]]), ("wrong", own[~own["task"]])):
            if has_both_kinds(part):
                genuine, impostor = select_attempts(part)
                far, (frr, low, high), *_ = Bootstrap(part).rates()
                rows.append((model, "right", task, genuine.sum(), 1 - frr, 1 - high, 1 - low))
                rows.append((model, "wrong", task, impostor.sum(), *far))
    columns = ["model", "person", "task", "attempts", "rate", "low", "high"]
    return pd.DataFrame(rows, columns=columns)


class Stretch(NamedTuple):
    """One model's genuine attempts in a stretch of time, with the attacks on their people."""

    model: str
    name: str
    delays: np.ndarray
    bootstrap: Bootstrap


def stretches(scores: pd.DataFrame, resamples: int = 1000, seed: int = 0) -> Iterator[Stretch]:
    for model, own in split_models(scores) if "delay" in scores else ():
        genuine, impostor = select_attempts(own)
        delay = own["delay"].abs().to_numpy()
        stretch = np.digitize(delay, list(DELAYS.values()))  # NaN comes last
        for at, name in enumerate(DELAYS):
            if (chosen := genuine & (stretch == at)).any():
                attacks = impostor & own["claimed"].isin(own["claimed"][chosen].unique())
                bootstrap = Bootstrap(own[chosen | attacks], resamples=resamples, seed=seed)
                yield Stretch(model, name, delay[chosen], bootstrap)


def error_by_delay(scores: pd.DataFrame, *, resamples: int = 1000, seed: int = 0) -> pd.DataFrame:
    """Each model's EER and FRR against the time since enrolment.

    The genuine probes are grouped into stretches of time, and each is set against all the impostors
    who claim its people. Probes with no clock time are left out, so the table may be empty.

    Parameters
    ----------
    scores
        A score table with `delay`, the seconds between enrolment and probe. FRR needs `accepted`.
    resamples, seed
        How many times `Bootstrap` draws the people, and the seed of those draws.

    Returns
    -------
    DataFrame
        A row for each `model` and stretch: its name in `delay`, its median delay in `seconds`,
        `n_people`, `n_genuine`, and `eer` and `frr`, each with `_low` and `_high` for its interval.

    Examples
    --------
    >>> delays = np.where(scores["run"] == "2", 120, 1800)
    >>> evaluation.error_by_delay(scores.assign(delay=delays))["delay"].tolist()
    ['under 10 minutes', '10 to 60 minutes']
    """
    return stretch_table(stretches(scores, resamples, seed))


def stretch_table(found: Iterable[Stretch]) -> pd.DataFrame:
    rows = []
    for model, name, delays, bootstrap in found:
        counts = np.median(delays), bootstrap.genuine_people, len(delays)
        rows.append((model, name, *counts, *bootstrap.eer, *bootstrap.rates().frr))
    columns = ["model", "delay", "seconds", "n_people", "n_genuine", *_ends("eer"), *_ends("frr")]
    return pd.DataFrame(rows, columns=columns)


def label_columns(scores: pd.DataFrame) -> list[str]:
    """Those that describe a probe, and that figures can be grouped by."""
    return [name for name in scores if name not in NOT_LABELS]


def _figures(
    scores: pd.DataFrame, bootstrap: Bootstrap, costs: Costs, gap: str, simulated: bool
) -> dict[str, Any]:
    """One row of summary.csv. docs/evaluation.md defines the columns."""
    index = bootstrap.index
    roc = index.roc
    rates = bootstrap.rates()
    far, frr = rates.far.value, rates.frr.value
    outcome, reason = verdict(rates, gap=gap, simulated=simulated)
    genuine, _ = select_attempts(scores)
    unusable = rows_with(scores, "score", FLOOR_SCORE)
    lost = scores[genuine & unusable]
    # Other enrolled people are known to the model, and so are easier to refuse.
    enrolled = rows_with(scores, "kind", "enrolled") & index.has_decisions
    ranks = cmc_of_model("", scores)
    warnings = {
        "Most genuine attempts are locked out, so a low FAR means little.": frr > 0.5,
        "The scores look inverted: impostors outscore genuine attempts.": roc.looks_inverted,
        CAUTION: not index.has_names,
    }
    return {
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
        "n_unusable": len(lost.drop_duplicates(["actual", "trial"]) if "trial" in lost else lost),
        "failure_to_acquire": share_of(scores, genuine, unusable),
        "far_enrolled": share_of(scores, enrolled, rows_with(scores, "accepted", True)),
        "n_enrolled": enrolled.sum(),
        **{  # a FAR is supported if there are enough probes to show it by making no error
            name: roc.frr_at_far(at) if index.impostor.n_probes >= attempts_needed(at) else np.nan
            for name, at in OPERATING_POINTS.items()
        },
        "rank_1": np.nan if ranks is None else ranks["rate"][0],
        "auc": roc.auc,
        "d_prime": d_prime(*index.weighted_scores),
        "min_dcf": costs.minimum(roc),
        "actual_dcf": costs.detection_cost(far, frr),
        "impostor_prior": costs.impostor_prior,
        "false_accept_cost": costs.false_accept,
        "false_reject_cost": costs.false_reject,
        **_calibration(scores, ~unusable),
        "gap": gap,
        "simulated": simulated,
        "verdict": outcome,
        "verdict_reason": reason,
        "n_independent": bootstrap.independent_impostors,
        "attempts_needed": attempts_needed(MAX_FMR),
        "warning": those_that_apply(warnings, " "),
    }


def _calibration(scores: pd.DataFrame, usable: np.ndarray) -> dict[str, float]:
    """Cllr of the stored ratios, over usable attempts. Without ratios there is only its minimum."""
    calibrated = "llr" in scores and scores["llr"].notna().any()
    values = scores["llr" if calibrated else "score"].to_numpy(float)
    genuine, impostor = (rows & usable & ~np.isnan(values) for rows in select_attempts(scores))
    weights = weights_of(scores, genuine), weights_of(scores, impostor)
    ratios = values[genuine], values[impostor], *weights
    return {"cllr": cllr(*ratios) if calibrated else np.nan, "min_cllr": min_cllr(*ratios)}


def _gap_figures(gap: str, scores: pd.DataFrame, bootstrap: Bootstrap) -> dict[str, float]:
    """Those of one gap's people alone: their own attempts, and impostors' on them."""
    far, frr, *_ = bootstrap.rates()
    names = *_ends("eer"), *_ends("far"), *_ends("frr"), "n_people"
    values = *bootstrap.eer, *far, *frr, scores["claimed"].nunique()
    return {f"{gap}_{name}": value for name, value in zip(names, values, strict=True)}


def _by_groups(scores: pd.DataFrame, by: Sequence[str], figures: Callable) -> pd.DataFrame:
    """A row for each model and group. One that lacks a kind of attempt has only its counts."""
    spelling = {str(name).casefold(): name for name in scores}
    if unknown := [name for name in by if name.casefold() not in spelling]:
        raise InputError(
            f"These scores have no column {some(map(repr, unknown))}. Choose from "
            f"{some(label_columns(scores), 30)}. A study keeps a column of yours that singles "
            "people out only if it is run with that as `by`."
        )
    columns = [spelling[name.casefold()] for name in by]
    rows = []
    for model, own in split_models(scores):
        genuine, impostor = select_attempts(own)
        keys = group_keys(own, columns)
        firsts = pd.Series(keys).drop_duplicates()
        groups = zip(own[columns].iloc[firsts.index].to_dict("records"), firsts, strict=True)
        for labels, key in sorted(groups, key=lambda group: natural_key(str(group[0]))):
            chosen = keys == key
            counts = {"n_genuine": genuine[chosen].sum(), "n_impostor": impostor[chosen].sum()}
            row = figures(model, own[chosen]) if all(counts.values()) else counts
            rows.append(row | {"model": model} | labels)
    return pd.DataFrame(rows, columns=list(dict.fromkeys(["model", *columns, *max(rows, key=len)])))


def _has_password(scores: pd.DataFrame, passwords: str | Mapping[str, str]) -> np.ndarray:
    """Whether each probe is of the task that the claimed person enrolled with."""
    if not isinstance(passwords, str):
        return pd.MultiIndex.from_frame(scores[["claimed", "task"]]).isin([*passwords.items()])
    known = {str(task).casefold(): task for task in scores["task"].unique()}
    if known and passwords.casefold() not in known:
        raise InputError(f"No probe has the task {passwords!r}. They have {sorted(known)}.")
    return rows_with(scores, "task", known.get(passwords.casefold()))


def _ends(name: str) -> tuple[str, str, str]:
    """The columns of a figure and its interval."""
    return name, f"{name}_low", f"{name}_high"


def _with_interval(name: str, estimate: Estimate) -> dict[str, float]:
    return dict(zip(_ends(name), estimate, strict=True))
