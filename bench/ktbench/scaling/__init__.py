"""Checks that ten times the input takes about ten times the CPU time."""
