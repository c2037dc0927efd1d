"""The dashboard, installed as `eegauth_dashboard`."""
