"""The assisted looks: summaries of telemetry, as data, as text and as arrays."""
