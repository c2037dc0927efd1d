"""Trials to arrays. The 40 features of Barayeu et al. are in `matrix.py`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
