"""Gymnasium environments, task samplers and the adapter for TRL."""
