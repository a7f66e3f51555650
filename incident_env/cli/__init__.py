"""The command line."""

from incident_env.cli.app import main

__all__ = ["main"]
