"""The data behind Replay."""
