"""`incident-env aiops` and its subcommands."""
