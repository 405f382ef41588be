"""Runs the real Java peers of kt on loopback, for the scripts, the tests and the benchmarks."""
