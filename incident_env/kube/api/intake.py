"""The three steps that a written object takes, in this order, before it may be stored."""

from incident_env.kube.api.decoding import decoded
from incident_env.kube.api.defaults import defaulted
from incident_env.kube.api.validation import validate

__all__ = ["decoded", "defaulted", "validate"]
