"""The episodes that a server holds, whichever protocol they are played through."""
