"""Arrays to scores: the authenticators."""

import lazy_loader

# Names load on first use: torch and pyRiemann are slow to import, and few models need both.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
