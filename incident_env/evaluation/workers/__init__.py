"""Playing episodes side by side: on threads, in other processes or on Ray."""
