"""Where a session's episode is kept and played: in this process, or in one beside it."""
