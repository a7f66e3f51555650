"""A shell that is interpreted in this process. It starts nothing, and opens no file and no socket."""
