"""The course, installed as `eegauth_notebooks`."""
