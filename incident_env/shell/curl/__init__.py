"""curl, as 7.88 behaves. It reaches the simulated Prometheus and nothing else: an address is only text."""
