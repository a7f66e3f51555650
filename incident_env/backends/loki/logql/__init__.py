"""LogQL, which knows lines and labels and no world."""
