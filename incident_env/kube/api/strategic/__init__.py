"""Strategic merge patches, which merge the members of a list by a key that its field declares."""
