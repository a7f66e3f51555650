"""The world's history as Prometheus series, and the API that serves them."""
