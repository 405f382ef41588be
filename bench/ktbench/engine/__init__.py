"""The direct engine against other producers and a bare loop."""
