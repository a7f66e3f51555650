"""What happens to a pod on its node."""
