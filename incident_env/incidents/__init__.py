"""From a task and a seed to a world and its truth."""
