"""Programs that look up names, make connections and change what the network does."""
