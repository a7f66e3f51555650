"""Scores with their intervals, for one run and for two runs compared."""
