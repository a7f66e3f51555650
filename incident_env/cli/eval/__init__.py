"""`incident-env eval`: its flags, its progress and its report."""
