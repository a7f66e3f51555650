"""A rule-based expert."""
