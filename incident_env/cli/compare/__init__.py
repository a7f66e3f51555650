"""`incident-env compare` and its tables."""
