"""The dashboard's views, a file for each."""
