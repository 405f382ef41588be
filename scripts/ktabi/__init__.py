"""Describes libkt's ABI, and holds it to what was released."""
