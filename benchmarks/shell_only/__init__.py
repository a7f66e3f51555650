"""A script that solves assisted incidents with `shell` and `declare_rca` alone."""
