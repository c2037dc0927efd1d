"""The cache, threads, worker processes and clusters."""
