"""The parent's side of a command: it runs the tools and keeps the clock, for a worker that interprets."""

from contextvars import ContextVar
from typing import Any, NamedTuple, NoReturn

from incident_env.kube.client import Output
from incident_env.pacing import give_way
from incident_env.shell.bash import workers
from incident_env.shell.bash.channel import RETURN, Handlers
from incident_env.shell.bash.direct import direct_stages, filtered
from incident_env.shell.bash.files import PLACE
from incident_env.shell.bash.host import MAX_DEPTH, Budget, Ending, Host, OutOfTime, Stopped, TooDeep
from incident_env.shell.bash.job import Job, Outcome


class Caller(NamedTuple):
    """The shell whose tool is running now."""

    host: Host
    depth: int


CALLER: ContextVar[Caller | None] = ContextVar("caller", default=None)


def run_job(job: Job, host: Host) -> Outcome:
    """An exception in a tool is raised here."""
    depth = caller.depth + 1 if (caller := CALLER.get()) else 1
    if depth > MAX_DEPTH:
        return Outcome(Ending(Output(), TooDeep()))
    run = _Run(job, host)
    caller_token, place_token = CALLER.set(Caller(host, depth)), PLACE.set(run)
    try:
        stages = direct_stages(job, host)
        return run.directly(stages) if stages else run.interpreted()
    except OutOfTime:
        # Whichever limit ended the worker, and however far it had got, the result is the same.
        host.budget.cpu_left_s = 0.0
        return Outcome(Ending(Output(), OutOfTime()))
    finally:
        run.abandon()
        PLACE.reset(place_token)
        CALLER.reset(caller_token)


class _Run:
    """It is also the files that the tools see, which are in the worker."""

    def __init__(self, job: Job, host: Host) -> None:
        self._job, self._host = job, host
        self._worker: workers.Worker | None = None

    def interpreted(self) -> Outcome:
        host, channel = self._host, self._begin(only_files=False).channel
        handlers: Handlers = {"tool": self._tool, "now": host.now_unix_s, "sleep": host.sleep, "fail": _fail}
        outcome, budget = self._end(channel.serve(handlers))
        host.budget.become(budget)
        return outcome

    def directly(self, stages: list[list[str]]) -> Outcome:
        """A worker is taken only if the tool turns to a file."""
        name, *arguments = stages[0]
        try:
            self._host.budget.count_call()
            give_way()
            ending = Ending(
                filtered(self._host.tools[name](arguments, self._job.stdin), stages[1:], self._host)
            )
        except OutOfTime:
            raise
        except Stopped as stopped:
            ending = Ending(Output(), stopped.with_traceback(None))
        if self._worker is None:
            return Outcome(ending)
        outcome, _ = self._end(self._worker.channel.call({"fail": _fail}, RETURN))
        return outcome._replace(ending=ending)

    def abandon(self) -> None:
        """A worker that is left in the middle of a command is of no use to another."""
        if self._worker:
            self._worker.end()

    def read(self, path: str) -> str | None:
        text: str | None = self._ask("read", path)
        return text

    def write(self, path: str, text: str) -> None:
        if reason := self._ask("write", path, text):
            raise OSError(reason)

    def names(self, directory: str) -> list[str] | None:
        names: list[str] | None = self._ask("names", directory)
        return names

    def _ask(self, name: str, *arguments: str) -> Any:
        if (worker := self._worker) is None:
            worker = self._begin(only_files=True)
        return worker.channel.call({"fail": _fail}, name, *arguments)

    def _begin(self, *, only_files: bool) -> workers.Worker:
        host, worker = self._host, workers.take()
        self._worker = worker
        now_unix_s = None if only_files else host.now_unix_s()
        about_host = host.name, host.user, list(host.tools), host.follows_files, host.budget, now_unix_s
        worker.channel.send("run", (only_files, self._job, *about_host))
        return worker

    def _end(self, answer: tuple[Outcome, Budget, bool]) -> tuple[Outcome, Budget]:
        outcome, budget, has_grown = answer
        if self._worker and not has_grown:
            worker, self._worker = self._worker, None
            workers.give_back(worker)
        return outcome, budget

    def _tool(self, name: str, arguments: list[str], stdin: str, budget: Budget) -> tuple[Output, Budget]:
        """The budget goes there and back, since the tool may run a script that shares it."""
        self._host.budget.become(budget)
        give_way()
        return self._host.tools[name](arguments, stdin), self._host.budget


def _fail(traceback: str) -> NoReturn:
    raise RuntimeError(f"the shell's worker process failed:\n{traceback}")
