"""The APIs that an operator's tools call."""
