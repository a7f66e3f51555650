"""The scheduler: which node a pod goes to, and why it can go to none."""
