"""Drafts a topology from a user's manifests, Compose files and list of calls."""
