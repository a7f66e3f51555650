"""The audit, which checks that no shortcut scores well on the benchmark."""
