"""The example study and measured figures, installed as `eegauth_data`."""
