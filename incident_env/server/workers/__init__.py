"""`serve --workers`: several processes behind one port."""
