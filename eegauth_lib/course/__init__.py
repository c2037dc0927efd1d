"""The course: what the notebooks share, and how they are run, copied and handed out."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
