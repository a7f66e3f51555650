"""What the roles are given and give back, and how a task passes among them. It knows no simulator."""
