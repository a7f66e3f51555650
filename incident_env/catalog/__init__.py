"""The models of the YAML files under `tasks/`, and their loader."""
