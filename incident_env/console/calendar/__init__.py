"""The data behind the fault calendar."""
