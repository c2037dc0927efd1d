"""Simulated scores and servers, which the tests lend to the benchmarks."""
