"""A system, its history, and a scene from which no fault can be read."""
