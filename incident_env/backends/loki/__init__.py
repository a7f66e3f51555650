"""Loki: the logs of every pod that there has been, and its API."""
