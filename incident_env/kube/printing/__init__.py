"""Objects in a few words: the tables of `kubectl get`, and how far a rollout has come."""
