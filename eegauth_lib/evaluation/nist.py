"""A verdict against the biometric error rates of NIST SP 800-63B-4."""

import math
from typing import NamedTuple

from .intervals import ErrorRates, attempts_needed

MAX_FMR, MAX_FNMR = 1e-4, 0.05
MET, NOT_MET, TOO_LITTLE = "met", "not met", "too little data to tell"


class Verdict(NamedTuple):
    """What `verdict` found.

    Parameters
    ----------
    outcome : str
        "met", "not met" or "too little data to tell".
    reason : str
        Why, or what is missing, in words.

    Examples
    --------
    >>> outcome, reason = evaluation.verdict(evaluation.Bootstrap(scores).rates(), simulated=True)
    >>> reason
    'Simulated data. ...'
    """

    outcome: str
    reason: str


def verdict(rates: ErrorRates, *, gap: str = "minutes", simulated: bool = False) -> Verdict:
    """Judge error rates by NIST SP 800-63B-4: FAR at most 1 in 10,000, and FRR under 5%.

    "met" needs both 95% upper bounds within the limits, on real probes from a later day
    (`gap="days"`). "not met" needs an interval that lies wholly beyond a limit.

    Parameters
    ----------
    rates
        From `Bootstrap.rates`, at a threshold that was fixed before testing.
    gap
        What lies between enrolment and probe: "nothing", "minutes", "days" or "mixed".
    simulated
        Whether the data were simulated.

    Examples
    --------
    >>> rates = evaluation.Bootstrap(scores).rates(threshold=np.inf)  # refuse everyone
    >>> evaluation.verdict(rates, simulated=True).outcome
    'not met'
    """
    label = "Simulated data. " if simulated else ""
    beyond = [
        f"{name} is above {limit}"
        for name, limit, exceeded in (
            ("FAR", "1 in 10,000", rates.far.low > MAX_FMR),
            ("FRR", "5%", rates.frr.low > MAX_FNMR),
        )
        if exceeded
    ]
    if beyond:
        return Verdict(NOT_MET, f"{label}{' and '.join(beyond)} at the threshold fixed beforehand.")
    needs = []
    if simulated:
        needs.append("real recordings")
    if gap != "days":
        needs.append(
            "probes from a later day for everyone" if gap == "mixed" else "probes from a later day"
        )
    if math.isnan(rates.far_upper + rates.frr_upper):
        needs.append("a threshold that was fixed before testing")
    if rates.far_upper > MAX_FMR:
        needs.append(f"more impostors (at least {attempts_needed(MAX_FMR):,} independent attempts)")
    if rates.frr_upper >= MAX_FNMR:
        needs.append(f"more enrolled people (at least {attempts_needed(MAX_FNMR)})")
    if needs:
        return Verdict(TOO_LITTLE, f"{label}It would take {'; '.join(needs)}.")
    return Verdict(MET, "FAR is at most 1 in 10,000 and FRR under 5%, on probes from a later day.")
