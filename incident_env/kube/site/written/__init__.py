"""A topology's own objects, which a raw task's cluster has in place of those that we would make up."""
