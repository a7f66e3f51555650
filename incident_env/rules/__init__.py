"""Compiled rules: what a move costs and earns, recovery and the score."""
