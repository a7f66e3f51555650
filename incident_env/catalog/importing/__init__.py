"""Drafts a topology from a user's manifests and list of calls."""
