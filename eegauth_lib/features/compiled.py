"""How the kernels are compiled."""

from collections.abc import Callable
from functools import partial

import numba

# Sums may be reordered, which lets them use vector instructions. Infinities keep their meaning.
_njit = partial(
    numba.njit, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"}
)


def kernel(function: Callable) -> Callable:
    """Compile on first use and keep the result on disk. The function runs without the GIL.

    numba renews its cache only when the function's own file changes, so a kernel must not call
    one from another file.
    """
    try:
        return _njit(function, cache=True)
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        return _njit(function)
