"""The shell, and the programs that it runs."""
