"""The entry point of `panel serve dashboards/app.py --address 127.0.0.1 [--args SOURCE...]`."""

import sys

from .server import allow_both_loopback_names, browser_tab
from .sources import Catalogue

allow_both_loopback_names()
browser_tab(Catalogue(sys.argv[1:])).servable(title="eegauth")
