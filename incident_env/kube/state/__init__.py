"""What a cluster is made of. Nothing here acts by itself."""
