"""Tables to HoloViews objects. Each plot serves the dashboard, the report and the notebooks."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
