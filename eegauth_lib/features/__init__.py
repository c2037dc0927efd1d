"""Trials to arrays: the 40-feature matrix and its parts."""

import lazy_loader

# Names load on first use: numba and SciPy's signal package are slow to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
