"""`incident-env audit` and its tables."""
