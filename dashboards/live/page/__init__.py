"""The practical's page, a file for each card."""
