"""Jaeger: a sample of the requests as traces, and its query API."""
