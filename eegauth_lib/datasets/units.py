"""Units of voltage, as people spell them."""

from ..errors import InputError

_VOLTS_PER = {"V": 1.0, "mV": 1e-3, "uV": 1e-6, "nV": 1e-9}
_SYMBOLS = {symbol.lower(): symbol for symbol in _VOLTS_PER}
_SYMBOLS |= {"μv": "uV", "volt": "V", "millivolt": "mV", "microvolt": "uV"}


def unit_symbol(unit: str) -> str:
    try:
        return _SYMBOLS[unit.strip().casefold().removesuffix("s")]
    except KeyError:
        raise InputError(f"Unknown unit {unit!r}. Give uV, mV or V.") from None


def volts_per(unit: str) -> float:
    return _VOLTS_PER[unit_symbol(unit)]
