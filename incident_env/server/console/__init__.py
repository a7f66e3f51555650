"""The routes behind the web console."""
