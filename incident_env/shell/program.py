"""What the shell runs."""

from collections.abc import Callable

from incident_env.kube.client import Output as Output
from incident_env.kube.visit import Visit

Program = Callable[[Visit, list[str], str], Output]  # with its arguments and its standard input
