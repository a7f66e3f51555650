"""The raw tasks: a fault is made in a running cluster, and an answer and a repair are graded there."""
