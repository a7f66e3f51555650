"""What an agent is told of a system: its description, skills and notes."""
