"""Running agents, and what is made of their records."""
