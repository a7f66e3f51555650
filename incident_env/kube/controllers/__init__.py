"""The controller manager. Each module reconciles one kind of object."""
