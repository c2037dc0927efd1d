"""The page of `eegauth live`."""
