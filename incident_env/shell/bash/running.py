"""The parent's side of a command: it runs the tools and keeps the clock, for a worker that interprets."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NoReturn

from incident_env.kube.client import Output
from incident_env.pacing import give_way
from incident_env.shell.bash import workers
from incident_env.shell.bash.caller import CALLER, Caller
from incident_env.shell.bash.channel import RETURN, Handlers
from incident_env.shell.bash.direct import direct_stages, filtered, listed_environment
from incident_env.shell.bash.disk import Entry
from incident_env.shell.bash.files import PLACE
from incident_env.shell.bash.host import MAX_DEPTH, Budget, Ending, Host, OutOfTime, Stopped, TooDeep
from incident_env.shell.bash.job import Answer, Job, Outcome


def run_job(job: Job, host: Host) -> Outcome:
    """An exception in a tool is raised here. A tool may run another job, which gets another worker."""
    depth = caller.depth + 1 if (caller := CALLER.get(None)) else 1
    if depth > MAX_DEPTH:
        return Outcome(Ending(Output(), TooDeep()))
    if listed := listed_environment(job, host):
        return Outcome(Ending(listed))
    run = _Run(job, host, depth)
    caller_token = CALLER.set(Caller(host, run, job.environment, job.directory, depth))
    place_token = PLACE.set(run)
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
    """It is also the files and the shell that the tools see, which are in the worker."""

    def __init__(self, job: Job, host: Host, depth: int) -> None:
        self._job, self._host, self._depth = job, host, depth
        self._worker: workers.Worker | None = None

    def interpreted(self) -> Outcome:
        outcome, budget = self._end(self._begin(only_files=False).channel.serve(self._handlers()))
        self._host.budget.become(budget)
        return outcome

    def directly(self, stages: list[list[str]]) -> Outcome:
        """A worker is taken only if the tool turns to a file or starts a program."""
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
        outcome, _ = self._end(self._worker.channel.call(self._handlers(), RETURN))
        return outcome._replace(ending=ending)

    def abandon(self) -> None:
        """A worker that is left in the middle of a command is of no use to another."""
        if self._worker:
            self._worker.end()

    def read(self, path: str) -> str | None:
        if self._worker is None and path in self._job.files:  # Nothing can have changed it yet.
            return self._job.files[path]
        text: str | None = self._ask("read", path)
        return text

    def write(self, path: str, text: str) -> None:
        if reason := self._ask("write", path, text):
            raise OSError(reason)

    def names(self, directory: str) -> list[str] | None:
        names: list[str] | None = self._ask("names", directory)
        return names

    def sleep(self, seconds: float) -> None:
        if self._worker is None:
            self._host.sleep(seconds)
        else:
            self._work("sleep", seconds)

    def start(self, words: list[str], stdin: str, hidden: str = "") -> Output:
        return Output(*self._work("start", words, stdin, hidden))

    def entries(self, skipped: tuple[str, ...]) -> tuple[Entry, ...]:
        return tuple(self._work("entries", skipped))

    def _work(self, name: str, *arguments: object) -> Any:
        answer: Answer = self._ask("work", self._host.budget, name, *arguments)
        self._host.budget.become(answer.budget)
        return answer.result()

    def _handlers(self) -> Handlers:
        return {"tool": self._tool, "now": self._host.now_unix_s, "sleep": self._host.sleep, "fail": _fail}

    def _ask(self, name: str, *arguments: object) -> Any:
        if (worker := self._worker) is None:
            worker = self._begin(only_files=True)
        return worker.channel.call(self._handlers(), name, *arguments)

    def _begin(self, *, only_files: bool) -> workers.Worker:
        host, worker = self._host, workers.take()
        self._worker = worker
        now_unix_s = None if only_files else host.now_unix_s()
        about_host = host.name, host.user, list(host.tools), host.follows_files, host.budget, now_unix_s
        worker.channel.send("run", (only_files, self._job, self._depth, *about_host))
        return worker

    def _end(self, answer: tuple[Outcome, Budget, bool]) -> tuple[Outcome, Budget]:
        outcome, budget, has_grown = answer
        if self._worker and not has_grown:
            worker, self._worker = self._worker, None
            workers.give_back(worker)
        return outcome, budget

    def _tool(
        self,
        budget: Budget,
        name: str,
        arguments: list[str],
        stdin: str,
        environment: Mapping[str, str],
        directory: str,
        depth: int,
    ) -> Answer:
        """The budget goes there and back, since the tool may run a script that shares it."""
        self._host.budget.become(budget)
        give_way()
        token = CALLER.set(Caller(self._host, self, environment, directory, depth))
        try:
            return Answer.of(partial(self._host.tools[name], arguments, stdin), self._host.budget)
        finally:
            CALLER.reset(token)


def _fail(traceback: str) -> NoReturn:
    raise RuntimeError(f"the shell's worker process failed:\n{traceback}")
