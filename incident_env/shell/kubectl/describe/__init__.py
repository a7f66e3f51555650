"""`kubectl describe`. A description is lines whose cells are parted by tabs, and is aligned at the end."""
