"""Compiled physics: numbers in, numbers out, no strings."""
