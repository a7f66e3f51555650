"""A PromQL evaluator. It knows series, and nothing of the world."""
