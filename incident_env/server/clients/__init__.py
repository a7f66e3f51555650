"""Real clients of a cluster: their clock, their steps, and the connections that they keep open."""
