"""What the Kubernetes API knows of objects, apart from any cluster: their kinds, shapes, defaults and patches."""
