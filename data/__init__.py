"""The example study, measured figures and the Muse background, installed as `eegauth_data`."""
