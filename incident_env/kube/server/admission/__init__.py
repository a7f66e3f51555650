"""The checks that a write passes before it is stored. What already runs is never checked."""
