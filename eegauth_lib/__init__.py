"""The library behind eegauth's notebooks, dashboard and command line."""

import lazy_loader

# Names load on first use: torch, MNE and numba take seconds to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
