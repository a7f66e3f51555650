"""A Kubernetes cluster in this process. Its objects are the truth, and they set the inputs of the physics."""
