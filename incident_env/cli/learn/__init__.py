"""`incident-env learn`."""
