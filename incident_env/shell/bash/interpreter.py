"""Runs a command line in this process. There are no files, no other programs and no network to reach."""

import re
from collections.abc import Callable, Iterable

from incident_env.backends.promql.limits import one_command
from incident_env.kube.visit import Visit
from incident_env.pacing import give_way
from incident_env.shell.bash import filters
from incident_env.shell.bash.grep import grep
from incident_env.shell.bash.options import Misuse
from incident_env.shell.bash.screen import MAX_CALLS, MAX_OUTPUT_CHARS, MAX_PIPED_CHARS, shown
from incident_env.shell.bash.sort import sort
from incident_env.shell.bash.syntax import Command, Pipeline, Redirect, parse
from incident_env.shell.bash.words import BadSyntax, Word, fields, joined
from incident_env.shell.curl.command import curl
from incident_env.shell.kubectl.command import kubectl
from incident_env.shell.program import Output, Program
from incident_env.world.packaging import PROMETHEUS_URL
from incident_env.world.system import Component

NOT_FOUND, BAD_SYNTAX = 127, 2

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=", re.ASCII)
_DURATION = re.compile(r"(?:\d++\.?\d*+|\.\d+)[smhd]?", re.ASCII)
_DEVICES = {"/dev/null": "", "/dev/stdout": "1", "/dev/stderr": "2"}


def _sleep(visit: Visit, arguments: list[str], stdin: str) -> Output:
    """However long it is asked for, it is one `wait`."""
    if not arguments:
        return Output(stderr="sleep: missing operand\n", status=1)
    for argument in arguments:
        if not _DURATION.fullmatch(argument):
            return Output(stderr=f"sleep: invalid time interval '{argument}'\n", status=1)
    if any(argument.strip("0.smhd") for argument in arguments):
        visit.wait()
    return Output()


CALLS: dict[str, Program] = {"kubectl": kubectl, "curl": curl, "sleep": _sleep}
FILTERS: dict[str, Callable[[list[str], str], Output]] = {
    "grep": grep,
    "egrep": lambda arguments, stdin: grep(["-E", *arguments], stdin),
    "head": filters.head,
    "tail": filters.tail,
    "wc": filters.wc,
    "sort": sort,
    "uniq": filters.uniq,
    "cut": filters.cut,
    "cat": filters.cat,
    "echo": filters.echo,
    "true": lambda arguments, stdin: Output(),
    "false": lambda arguments, stdin: Output(status=1),
}


@one_command()
def run(command: str, next_visit: Callable[[], Visit]) -> Output:
    """Each call of kubectl, curl or sleep makes a visit of its own."""
    shell = _Shell(next_visit)
    try:
        for pipeline in parse(command):
            if pipeline.after == ";" or (pipeline.after == "&&") == (shell.status == 0):
                shell.run(pipeline)
    except BadSyntax as error:
        shell.forget_calls()
        return Output(shown(shell.stdout), shown(f"{shell.stderr}bash: {error}\n"), BAD_SYNTAX)
    return Output(shown(shell.stdout), shown(shell.stderr), shell.status)


class _Shell:
    def __init__(self, next_visit: Callable[[], Visit]) -> None:
        self.stdout, self.stderr, self.status = "", "", 0
        self._next_visit = next_visit
        self._variables = {"PROMETHEUS_URL": PROMETHEUS_URL, "?": "0"}
        self._calls: list[tuple[Visit, str]] = []  # of the running pipeline, with what each printed
        self._calls_made = self._piped_chars = 0

    def run(self, pipeline: Pipeline) -> None:
        piped = ""
        for command in pipeline.commands:
            give_way()
            self._piped_chars += len(piped)
            if self._piped_chars > MAX_PIPED_CHARS:
                raise BadSyntax(f"a command may pipe at most {MAX_PIPED_CHARS} characters")
            piped, stderr, self.status = self._run_command(command, piped)
            self.stderr += stderr
        self._keep_what_is_seen(piped[: max(MAX_OUTPUT_CHARS - len(self.stdout), 0)])
        self.stdout += piped
        self._variables["?"] = str(self.status)

    def forget_calls(self) -> None:
        for visit, _ in self._calls:
            visit.looks.clear()
        self._calls = []

    def _keep_what_is_seen(self, seen: str) -> None:
        """A look at many services that was filtered or clipped is one at those that are still named."""
        if len(self.stdout) >= MAX_OUTPUT_CHARS:
            self.forget_calls()
        for visit, stdout in self._calls:
            if stdout != seen:
                visit.narrow(_named_in(seen, visit.scene.system.components.values()))
        self._calls = []

    def _run_command(self, command: Command, stdin: str) -> Output:
        routes = {"1": "1", "2": "2"}  # where each stream goes; to "" is nowhere
        for redirect in command.redirects:
            target = joined(redirect.word, self._variables)
            if redirect.operator.startswith("<<"):
                stdin = f"{target}\n" if redirect.operator == "<<<" else target
            elif (redirect.operator, target) == ("<", "/dev/null"):
                stdin = ""
            elif problem := _reroute(routes, redirect, target):
                return Output(stderr=f"bash: {target}: {problem}\n", status=1)
        output = self._run_program(self._arguments(command.words), stdin)
        if not routes["1"]:
            self.forget_calls()
        streams = {"1": "", "2": "", "": ""}
        streams[routes["1"]] += output.stdout
        streams[routes["2"]] += output.stderr
        return Output(streams["1"], streams["2"], output.status)

    def _arguments(self, words: list[Word]) -> list[str]:
        """Assignments last to the end of the command line. No program reads one that stands before it."""
        if words and joined(words[0], {}) == "export":
            words = [word for word in words[1:] if _is_assignment(word)]
        first = next((index for index, word in enumerate(words) if not _is_assignment(word)), None)
        if first is not None:
            return fields(words[first:], self._variables)
        for word in words:
            name, _, value = joined(word, self._variables).partition("=")
            self._variables[name] = value
        return []

    def _run_program(self, arguments: list[str], stdin: str) -> Output:
        if not arguments:
            return Output()
        name, *rest = arguments
        if name in CALLS:
            return self._call(name, rest, stdin)
        if name not in FILTERS:
            problem = "No such file or directory" if "/" in name else "command not found"
            return Output(stderr=f"bash: {name}: {problem}\n", status=NOT_FOUND)
        try:
            return FILTERS[name](rest, stdin)
        except Misuse as error:
            return Output(stderr=f"{name}: {error}\n", status=2 if name in ("grep", "egrep", "sort") else 1)

    def _call(self, name: str, arguments: list[str], stdin: str) -> Output:
        self._calls_made += 1
        if self._calls_made > MAX_CALLS:
            raise BadSyntax(
                f"a command may call kubectl, curl and sleep {MAX_CALLS} times; the rest was not run"
            )
        visit = self._next_visit()
        output = CALLS[name](visit, arguments, stdin)
        self._calls.append((visit, output.stdout))
        return output


def _is_assignment(word: Word) -> bool:
    return bool(word and not word[0].quoted and not word[0].variable and _ASSIGNMENT.match(word[0].text))


def _reroute(routes: dict[str, str], redirect: Redirect, target: str) -> str | None:
    """Returns what is wrong with the target, if anything is."""
    if redirect.operator == "<":
        return "No such file or directory"
    stream = target if redirect.operator == ">&" and target in routes else _DEVICES.get(target)
    if stream is None:
        return "Read-only file system"
    for source in routes.keys() & set("12" if redirect.source == "&" else redirect.source):
        routes[source] = routes.get(stream, "")
    return None


def _named_in(text: str, components: Iterable[Component]) -> set[int]:
    """The services that a text names. `orders-db` does not name `orders`."""
    named = set()
    for component in sorted(components, key=lambda each: -len(each.name)):
        if component.name in text:
            named.add(component.index)
            text = text.replace(component.name, " ")
    return named
