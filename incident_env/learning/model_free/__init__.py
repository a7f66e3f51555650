"""The roles without a model. They know kubectl and Prometheus, and nothing of any site."""
