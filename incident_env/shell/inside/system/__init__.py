"""Programs about the processes, the memory, the disk and the daemons of a container or a node."""
