"""The tools of brokers, and of the registry of their schemas."""
