"""Turning recorded episodes into training data."""
