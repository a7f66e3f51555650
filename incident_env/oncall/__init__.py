"""The generator of hard incidents: several causes, old changes, rivals, and a proof that each is fair."""
