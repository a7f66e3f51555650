"""The clients of databases, caches and brokers."""
