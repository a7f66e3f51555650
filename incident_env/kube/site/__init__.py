"""A topology as the objects that its site would have written, and the cluster that already runs them."""
