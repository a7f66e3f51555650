"""Actions, observations, episodes and their records."""
