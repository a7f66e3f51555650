"""One run of bashkit's interpreter, with our programs in place of those of its own that cannot be kept."""

import re
import shlex
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import lru_cache
from typing import TypeVar

from bashkit import Bash, BuiltinContext, BuiltinResult, FileSystem

from incident_env.kube.client import Output
from incident_env.shell.bash import image, interpreters
from incident_env.shell.bash.call import Call, Program, run_ours
from incident_env.shell.bash.files import PLACE, Place
from incident_env.shell.bash.host import MAX_DEPTH, Ending, Host, OutOfTime, OutOfWork, Stopped, TooDeep
from incident_env.shell.bash.interpreters import Settings, encodable
from incident_env.shell.bash.loops import with_whole_inputs

_MAX_PARTIAL_CHARS = 2**18  # of each stream of a stopped script, as the library keeps of a finished one

_STDIN, _STDOUT = "__stdin__", "__stdout__"  # The library has no other way to pass a long text in or out.
# The library streams the pipes of these four by their names. Our grep cannot read such a pipe, and a loop
# that reads one can lose its input to a command inside it.
_ALIASES = " ".join(f"{name}='command {name}'" for name in ("cat", "grep", "seq", "tr"))
# A reference hides the library's own variable of that name, however the name is put together.
_HIDDEN = "declare -n SRANDOM=RANDOM SECONDS=_seconds; _seconds=0"
_PRELUDE = f"{_HIDDEN}; TIMEFORMAT='time: not measured'; shopt -s expand_aliases; alias {_ALIASES}"
_LIMIT_PREFIXES = re.compile(r"^(?:resource limit exceeded: |execution budget exhausted: )+")
_NOT_COUNTED = re.compile("timeout|deadline|allocation failed")
_COUNTED = re.compile(r"maximum (?:command count|(?:total )?loop iterations)|work units|aggregate input")

_Value = TypeVar("_Value")


RUNNING: ContextVar["Shell | None"] = ContextVar("running", default=None)
CALL: ContextVar[Call] = ContextVar(
    "call"
)  # that is being answered, which the worker describes to its parent
_THREAD = threading.local()


class Shell:
    """It is used once. The library's interpreter is made only if the command needs it."""

    def __init__(
        self,
        host: Host,
        programs: Mapping[str, Program],
        environment: Mapping[str, str],
        directory: str,
        depth: int,
        *,
        files: Mapping[str, str] | None = None,
        mounts: Mapping[str, FileSystem] | None = None,
        prepare: Callable[[Bash], None] = lambda bash: None,
        uncovered: str = "",
        roomy: bool = False,
    ) -> None:
        """The program that is `uncovered` is the library's own here, though it is not in other shells.

        A `roomy` shell has four times the memory and output.
        """
        self.host, self.programs = host, programs
        self._environment, self._mounts, self._prepare = environment, mounts or {}, prepare
        ours = frozenset([*programs, *host.tools])
        self._settings = Settings(
            host.user,
            host.name,
            directory,
            tuple(sorted(environment.items())),
            tuple((files or {}).items()),
            ours,
            _covered(ours, uncovered),
            _call_running_shell,
            roomy,
            host.budget.most_commands,
        )
        self._depth = depth
        self._bash: Bash | None = None
        self._raised: BaseException | None = None
        self._stdin = self._stdout = ""
        self._chunks: list[tuple[str, str]] = []

    def run(self, script: str, finish: Callable[[FileSystem], None] | None) -> Ending:
        """`finish` is given the files as the script has left them, unless it never touched one."""
        return self._guarded(lambda: self._interpret(with_whole_inputs(script), typed=script), finish)

    def run_program(
        self, words: list[str], stdin: str, finish: Callable[[FileSystem], None] | None = None
    ) -> Ending:
        if words[0] in self.host.tools or words[0] == "sleep":
            return self._guarded(lambda: self._run_directly(words, stdin), finish)
        self._stdin = stdin
        typed = " ".join(words) if words[0].endswith("sh") else ""
        if typed and words[1:2] == ["-c"]:
            words = [*words[:2], *map(with_whole_inputs, words[2:3]), *words[3:]]
        return self._guarded(lambda: self._interpret(f"{_STDIN} | {_quoted(words)}", typed), finish)

    def lend_files(self, borrow: Callable[[], None], finish: Callable[[FileSystem], None] | None) -> Ending:
        def lend() -> Ending:
            with _during(self._first_call("", [], "")):
                borrow()
            return Ending(Output())

        return self._guarded(lend, finish)

    def run_filter(self, words: list[str], stdin: str) -> Ending:
        """For a program that always ends by itself. All of its output is kept."""
        self._stdin = stdin
        script = f"{_STDIN} | {_quoted(words)} | {_STDOUT}; exit ${{PIPESTATUS[1]}}"
        ending = self._guarded(lambda: self._interpret(script))
        return ending._replace(output=ending.output._replace(stdout=self._stdout))

    def _guarded(
        self, run: Callable[[], Ending], finish: Callable[[FileSystem], None] | None = None
    ) -> Ending:
        if getattr(_THREAD, "interpreting", False):  # The library cannot be entered twice on one thread.
            return _in_thread(lambda: self._guarded(run, finish))
        token = RUNNING.set(self)
        try:
            if self._depth > MAX_DEPTH:
                raise TooDeep
            ending = run()
            if isinstance(ending.stopped, OutOfTime):
                return Ending(Output(), ending.stopped)
            if finish and self._bash:
                finish(self._bash.fs())
            if self._bash and not ending.stopped:
                for path in self._mounts:
                    self._bash.unmount(path)
                interpreters.give_back(self._settings, self._bash)
        except Stopped as stopped:
            return Ending(Output(), stopped.with_traceback(None))
        finally:
            RUNNING.reset(token)
            self._bash = None
        return ending

    def _first_call(self, name: str, arguments: list[str], stdin: str) -> Call:
        place = Place(lambda: self._made().fs(), self._settings.directory)
        return Call(name, arguments, stdin, self._environment, place, self.host, self.programs, self._depth)

    def _run_directly(self, words: list[str], stdin: str) -> Ending:
        return Ending(self._dispatch(self._first_call(words[0], words[1:], stdin)))

    def _made(self) -> Bash:
        if self._bash is None:
            self._bash = interpreters.take(self._settings)
            for path, file_system in self._mounts.items():
                self._bash.mount(path, file_system)
            self._prepare(self._bash)
        return self._bash

    def _interpret(self, script: str, typed: str = "") -> Ending:
        image.refuse_unrepeatable(typed)
        bash = self._made()
        bash.execute_sync(f"RANDOM={int(self.host.now_unix_s()) % 2**31}; {_PRELUDE}")
        _THREAD.interpreting = True
        try:
            result = bash.execute_sync(encodable(script), self._keep)
        finally:
            _THREAD.interpreting = False
        stopped = self._raised
        if stopped is not None and not isinstance(stopped, Stopped):
            raise stopped
        if not (stopped or result.error):
            whole = not (result.stdout_truncated or result.stderr_truncated)
            return Ending(Output(result.stdout, result.stderr, result.exit_code), whole=whole)
        stdout, stderr = (
            "".join(chunk[stream] for chunk in self._chunks)[:_MAX_PARTIAL_CHARS] for stream in (0, 1)
        )
        return Ending(Output(stdout, stderr), stopped or _stop_for(result.error or ""), whole=False)

    def _keep(self, stdout: str, stderr: str) -> None:
        """Output is kept as it comes, since the result of a script that was stopped has none."""
        if not self._raised:
            self._chunks.append((stdout, stderr))

    def answer(self, context: BuiltinContext) -> BuiltinResult:
        """The library would turn an exception into an exit status, so it is kept and raised afterwards."""
        try:
            stdout, stderr, status = self._answer(context)
            return BuiltinResult(encodable(stdout), encodable(stderr), status)
        except BaseException as raised:
            # The frames of a stop would keep the interpreter alive.
            reason = raised.with_traceback(None) if isinstance(raised, Stopped) else raised
            self._raised = self._raised or reason
            self._made().cancel()
            return BuiltinResult()

    def _answer(self, context: BuiltinContext) -> Output:
        name, given, file_system = context.name, context.stdin, context.fs
        if name == _STDIN:
            return Output(self._stdin)
        if name == _STDOUT:
            self._stdout = given or ""
        if name == _STDOUT or self._raised:
            return Output()
        place = Place(lambda: file_system, context.cwd)
        call = Call(
            name, context.argv, given or "", context.env, place, self.host, self.programs, self._depth
        )
        return self._dispatch(call._replace(has_stdin=given is not None))

    def _dispatch(self, call: Call) -> Output:
        with _during(call):
            if tool := self.host.tools.get(call.name):
                self.host.budget.count_call()
                return tool(call.arguments, call.stdin)
            return run_ours(call)


@contextmanager
def _during(call: Call) -> Iterator[None]:
    place_token, call_token = PLACE.set(call.place), CALL.set(call)
    try:
        yield
    finally:
        PLACE.reset(place_token)
        CALL.reset(call_token)


def _call_running_shell(context: BuiltinContext) -> BuiltinResult:
    shell = RUNNING.get()
    assert shell, "an interpreter runs only within a shell"
    return shell.answer(context)


@lru_cache(maxsize=64)
def _covered(ours: frozenset[str], uncovered: str) -> frozenset[str]:
    return (image.not_kept() | ours | {_STDIN, _STDOUT}) - {uncovered}


def _in_thread(work: Callable[[], _Value]) -> _Value:
    """Wait for it on a new thread, with this one's context variables."""
    values, errors = list[_Value](), list[BaseException]()

    def run() -> None:
        try:
            values.append(work())
        except BaseException as raised:
            errors.append(raised)

    thread = threading.Thread(target=copy_context().run, args=(run,))
    try:
        thread.start()
    except RuntimeError:  # There is no room for its stack.
        raise MemoryError from None
    thread.join()
    if errors:
        raise errors.pop()
    return values.pop()


def _stop_for(error: str) -> Stopped:
    reason = _LIMIT_PREFIXES.sub("", error)
    if _NOT_COUNTED.search(reason) and reason != error:
        return OutOfTime()
    if not _COUNTED.match(reason):
        return Stopped(reason)
    return OutOfWork(f"the command did too much work: {reason}")


def _quoted(words: list[str]) -> str:
    """The first is always quoted, or it might be read as a keyword or an assignment."""
    name = words[0].replace("'", r"'\''")
    return f"'{name}' {shlex.join(words[1:])}"
