"""The commands that make an object from flags."""
