"""`kubectl`, as a client of the simulated API."""
