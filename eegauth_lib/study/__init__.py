"""The pipeline in order, and the folder that holds its results."""

import lazy_loader

# The dashboard opens studies, and must not pay for what runs them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
