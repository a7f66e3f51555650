"""One run of kubectl: its flags, and what it has printed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.client import Client
from incident_env.shell.flags import OPERAND, Dialect, Given, read_flags
from incident_env.shell.kubectl.columns import table

GLOBAL_FLAGS = "namespace/n= context= cluster= user= kubeconfig= request-timeout= v/v= as= as-group= help/h"
MAX_OUTPUT_CHARACTERS = 2_000_000
FOREVER_S = 7 * 86_400.0  # what kubectl itself takes "no timeout" to mean
TIMED_OUT = "timed out waiting for the condition"

_DURATION = re.compile(r"(?:[0-9]{1,9}(?:\.[0-9]{1,9})?(?:ms|s|m|h)){1,4}|0")
_UNIT_S = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_OFF = ("false", "none", "0")


class Failure(Exception):
    """kubectl's own complaint."""


_DIALECT = Dialect(
    Failure,
    unknown=("unknown flag: {spelling}", "unknown shorthand flag: '{letter}' in -{onward}"),
    no_value=("flag needs an argument: {spelling}", "flag needs an argument: '{letter}' in {word}"),
    equals_after_letter=True,
)


class Invocation(Given):
    def __init__(self, client: Client, arguments: list[str], stdin: str) -> None:
        super().__init__()
        self.client, self.arguments, self.stdin = client, arguments, stdin
        self.stdout: list[str] = []
        self.stderr: list[str] = []
        self.status = 0
        self._printed = 0

    def read(self, arguments: list[str], flags: str) -> None:
        for flag, value in read_flags(arguments, f"{GLOBAL_FLAGS} {flags}", _DIALECT):
            self.add(flag.name, value)
        if self.text("dry-run", "none") not in ("none", "client", "server", "true"):
            raise Failure(
                f'Invalid dry-run value ({self.text("dry-run")}). Must be "none", "server", or "client".'
            )
        if self.text("as"):
            self.client = self.client.acting_as(self.text("as"), self.every("as-group"))
        if self.on("dry-run"):
            self.client = self.client.dry()

    @property
    def is_drafting(self) -> bool:
        """Whether it is a client's dry run, which sends the server no write."""
        return self.text("dry-run") in ("client", "true")

    @property
    def words(self) -> list[str]:
        return self.every(OPERAND.name)

    def on(self, flag: str, *, usual: bool = False) -> bool:
        return self.text(flag, str(usual)).lower() not in _OFF

    def listed(self, flag: str) -> list[str]:
        """The values of a flag that may be repeated, and may part them by commas."""
        return [value for each in self.every(flag) for value in each.split(",") if value]

    def required(self, flag: str) -> str:
        if not self.text(flag):
            raise Failure(f'required flag(s) "{flag}" not set')
        return self.text(flag)

    def number(self, flag: str, usual: int = -1) -> int:
        if not re.fullmatch(r"[-+]?[0-9]{1,9}", text := self.text(flag, str(usual))):
            why = f"strconv.ParseInt: parsing {quoted(text)}: invalid syntax"
            raise Failure(f'invalid argument {quoted(text)} for "--{flag}" flag: {why}')
        return int(text)

    def duration_s(self, flag: str) -> float:
        if not _DURATION.fullmatch(text := self.text(flag, "0")):
            raise Failure(
                f'invalid argument {quoted(text)} for "--{flag}" flag: time: invalid duration {quoted(text)}'
            )
        return sum(float(count) * _UNIT_S[unit] for count, unit in re.findall(r"([0-9.]+)([a-z]+)", text))

    def waits_until(self, is_over: Callable[[], bool], timeout_s: float = 0.0) -> bool:
        """No time passes if it is over already. A timeout of zero is none."""
        return is_over() or any(is_over() for _ in self.client.waiting(timeout_s or FOREVER_S))

    @property
    def namespace(self) -> str:
        return "" if self.on("all-namespaces") else self.text("namespace") or "default"

    def write(self, text: str) -> None:
        self._printed += len(text)
        if self._printed > MAX_OUTPUT_CHARACTERS:
            raise Failure(f"the output would pass {MAX_OUTPUT_CHARACTERS} characters")
        self.stdout.append(text)

    def say(self, line: str) -> None:
        self.write(f"{line}\n")

    def tabulate(self, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.write(table([*rows] if self.on("no-headers") else [heading, *rows]))

    def warn(self, line: str) -> None:
        self.stderr.append(f"{line}\n")

    def found_nothing(self, what: str = "resources", *, namespaced: bool = True) -> None:
        self.warn(
            f"No {what} found" + (f" in {self.namespace} namespace." if self.namespace and namespaced else "")
        )

    def fail(self, line: str) -> None:
        self.status = 1
        self.warn(line)

    @contextmanager
    def going_on(self, doing: str = "", *, source: str = "") -> Iterator[None]:
        """Report an error, and end in failure.

        `doing` words the server's error as kubectl's own, and `source` is put inside the server's.
        """
        try:
            yield
        except Failure as error:
            self.fail(f"error: {error}")
        except ApiError as error:
            self.fail(f"error: {doing}{error}" if doing else _from_server(error, source))


def _from_server(error: ApiError, source: str) -> str:
    if error.reason != "Invalid":
        return f"Error from server{f' ({error.reason})' if error.reason else ''}: {source}{error}"
    if not (
        causes := [f"{each.get('field', '')}: {each['message']}" for each in error.details.get("causes", ())]
    ):
        return f"The request is invalid: {error}"
    complaints = causes[0] if len(causes) == 1 else "".join(f"\n* {each}" for each in causes)
    return f"The {error.details.get('kind')} {quoted(error.details.get('name', ''))} is invalid: {complaints}"
