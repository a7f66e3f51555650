"""The data behind the leaderboards."""
