"""A bash on the bashkit library, in worker processes. What it interprets reaches no real program or file."""
