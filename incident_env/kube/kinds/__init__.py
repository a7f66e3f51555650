"""A module for each kind of object."""
