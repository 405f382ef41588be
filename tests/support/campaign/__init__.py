"""The producer's fault campaign; docs/testing.md describes it."""
