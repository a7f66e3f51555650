"""The roles as a language model plays them."""
