"""A scene as Kubernetes objects, and what a write to one of them amounts to."""
