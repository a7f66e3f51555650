"""What a world's history looks like to an operator. Nothing here changes a world or knows its causes."""
