"""Plumbing: files, text tables, the cache, threads and workers."""
