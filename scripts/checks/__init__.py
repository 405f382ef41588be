"""What scripts/lint and scripts/test run, once they have installed the tools."""
