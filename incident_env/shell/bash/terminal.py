"""An agent's shell."""

import math
from collections.abc import Callable, Mapping

from incident_env.kube.client import Output
from incident_env.shell.bash.disk import Entry
from incident_env.shell.bash.host import Budget, Host, Stopped
from incident_env.shell.bash.host import Tool as Tool
from incident_env.shell.bash.job import Job
from incident_env.shell.bash.running import run_job
from incident_env.shell.bash.screen import shown

USER, HOSTNAME = "oncall", "bastion"
HOME = f"/home/{USER}"
MAX_COMMANDS = 10_000  # that one command line runs, counting each turn of a loop

_SYSTEM = ("/bin", "/dev", "/etc", "/proc", "/usr")  # which each shell gets anew


class Terminal:
    """Each command runs in a new shell in the home directory, as with `bash -c`.

    Files last from one command to the next. Variables, functions and the working directory do not.
    """

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = {"HOME": HOME, "USER": USER, **environment}
        self._files: tuple[Entry, ...] = ()

    def run(
        self,
        command: str,
        tools: Mapping[str, Tool],
        *,
        now_unix_s: Callable[[], float],
        sleep: Callable[[float], None],
        most_calls: int,
    ) -> Output:
        """What the agent is shown. An exception in a tool ends the command, and is raised here.

        `most_calls` bounds the calls of tools and `sleep` together. `sleep` is given finite times above zero.
        """

        def sleep_a_while(seconds: float) -> None:
            if math.isinf(seconds):
                raise Stopped("that sleep would never end")
            sleep(seconds)

        host = Host(HOSTNAME, USER, tools, now_unix_s, sleep_a_while, Budget(most_calls, MAX_COMMANDS))
        job = Job(command, "", self._environment, HOME, {}, self._files, _SYSTEM)
        ending, files, complaint = run_job(job, host)
        if files is not None:
            self._files = files
        stdout, stderr, status = ending.output
        # Why a command was stopped is told after the clipping, so that it is never lost.
        _, why, stopped_status = ending._replace(output=Output()).explained()
        stderr = shown(stderr, whole=ending.whole) + shown(why) + complaint
        return Output(shown(stdout, whole=ending.whole), stderr, stopped_status or status)
