"""What the Kubernetes API knows of objects apart from any cluster: kinds, shapes, defaults and patches."""
