"""The catalogue that ships with incident-env: YAML files only."""
