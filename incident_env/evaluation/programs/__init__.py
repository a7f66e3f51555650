"""Evaluating a user's own program, which plays through kubectl and Prometheus."""
