"""The soak test behind scripts/soak."""
