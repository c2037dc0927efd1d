"""Units of voltage, as people spell them."""

from ..errors import InputError

_VOLTS_PER = {"v": 1.0, "mv": 1e-3, "uv": 1e-6, "μv": 1e-6, "nv": 1e-9}
_VOLTS_PER |= {"volt": 1.0, "millivolt": 1e-3, "microvolt": 1e-6}


def volts_per(unit: str) -> float:
    try:
        return _VOLTS_PER[unit.strip().casefold().removesuffix("s")]
    except KeyError:
        raise InputError(f"Unknown unit {unit!r}. Give uV, mV or V.") from None
