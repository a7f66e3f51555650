"""Generates plausible systems of any size."""
