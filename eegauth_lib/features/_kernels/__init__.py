"""The compiled inner loops of the 40 features, and how they are compiled.

numba renews its cache only when a function's own file changes, so compiled code must not call
compiled code in another file.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

# Sums may be reordered, which lets them use vector instructions. Infinities keep their meaning.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}}

# Once it has freed a large block, glibc's allocator keeps small ones for the next batch. Until then
# it returns them to the system, and the page faults cost as much as the sifting.
np.empty(2**24, np.uint8)


def kernel(function: Callable) -> Callable:
    """Compile on first use and keep the result on disk. The function runs without the GIL."""
    try:
        return numba.njit(function, nogil=True, cache=True, **_OPTIONS)
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        return numba.njit(function, nogil=True, **_OPTIONS)


#: Compile as part of a `kernel`.
subroutine = register_jitable(**_OPTIONS)
