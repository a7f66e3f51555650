"""A role's only way to the cluster: commands, within a budget of steps."""

import re
from collections.abc import Callable

from incident_env.learning.roles.frozen_model import FrozenModel

Run = Callable[[str], tuple[str, bool, int]]  # gives the output, whether it exited with 0, and its calls

# A wrong name is no error to kubectl or Prometheus, and curl exits with 0 whatever the server says.
_NOTHING = re.compile(
    r'\A\s*(?:\[no output\])?\s*\Z|^No resources found|"(?:result|data)":\[\]|"status":"error"'
    r"|^(?:error:|Error from server|curl: \(|404 page not found)",
    re.MULTILINE,
)


class Exchange(FrozenModel):
    command: str
    output: str
    ok: bool

    @property
    def informative(self) -> bool:
        return self.ok and not _NOTHING.search(self.output)


class OutOfSteps(Exception):
    pass


class BudgetedShell:
    """Each call of kubectl, curl or sleep is a step, so chaining them in one command saves none."""

    def __init__(self, run: Run, max_steps: int) -> None:
        self._run = run
        self.max_steps, self.steps = max_steps, 0
        self.exchanges: list[Exchange] = []

    @property
    def steps_left(self) -> int:
        return max(self.max_steps - self.steps, 0)

    def run(self, command: str) -> Exchange:
        if not self.steps_left:
            raise OutOfSteps
        output, ok, calls = self._run(command)
        self.steps += max(calls, 1)
        self.exchanges.append(Exchange(command=command, output=output, ok=ok))
        return self.exchanges[-1]
