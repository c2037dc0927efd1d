"""Text tables, and files that are written safely."""
