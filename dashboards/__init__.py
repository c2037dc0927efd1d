"""The dashboard, installed as `eegauth_dashboard`. In a notebook: `show("my-study")`."""

from .page import Dashboard, show

__all__ = ["Dashboard", "show"]
