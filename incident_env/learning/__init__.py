"""Agents that learn a system by exploring it: the loop of ServiceOdyssey."""
