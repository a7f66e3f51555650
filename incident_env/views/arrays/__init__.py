"""The assisted looks as numbers."""
