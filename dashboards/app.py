"""The entry point of `panel serve dashboards/app.py --address 127.0.0.1 [--args SOURCE...]`.

Panel runs it as a script, so its imports cannot be relative.
"""

import sys

from eegauth_dashboard.server import allow_both_loopback_names, browser_tab
from eegauth_dashboard.sources import Catalogue

allow_both_loopback_names()
browser_tab(Catalogue(sys.argv[1:])).servable(title="eegauth")
