"""Alertmanager: the alerts that Prometheus has sent it, its silences, and its API."""
