"""The API server: who may do what, and what becomes of a write."""
