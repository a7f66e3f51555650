"""The version of the simulated behaviour."""

# Raised whenever the same arguments, seed and actions would give another observation, reward or score.
WORLD_VERSION = 2
