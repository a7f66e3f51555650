"""Ways to score without investigating, each in its strongest form. `incident-env audit` plays them all."""
