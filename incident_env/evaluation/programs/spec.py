"""An agent that is a program of the user's: how it is named, and what makes it the same one again."""

import hashlib
import re
import shlex
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import NamedTuple, Self

from incident_env.episode.episode import Episode
from incident_env.errors import InputError
from incident_env.evaluation.agents import AgentSpec
from incident_env.llm.settings import ModelSettings

DEFAULT_TIME_LIMIT_S = 600.0
MAX_TIME_LIMIT_S = 86_400.0

_SCRIPT_SUFFIXES = {".bash", ".js", ".mjs", ".pl", ".py", ".rb", ".sh", ".ts"}
_ASSIGNMENT = re.compile(r"\w+=")
_PROMPTS = ("program.md.jinja", "conversion.md.jinja")


class Stage(NamedTuple):
    """Where a program finds its episode."""

    kubernetes_url: str
    monitoring_urls: Mapping[str, str]  # by the environment variable that holds each
    mcp_url: str
    over: threading.Event


Staging = Callable[[Episode], AbstractContextManager[Stage]]  # which takes a server, and so comes from above


@dataclass(frozen=True, kw_only=True, repr=False)  # a command may hold a key
class ProgramSpec(AgentSpec):
    """Its `settings` are those of the model that turns its prose into a declaration."""

    command: str
    time_limit_s: float
    staged: Staging

    def found_again(self) -> Self:
        return self

    def identity(self) -> dict[str, object]:
        prompts = [resources.files("incident_env.llm").joinpath(name).read_bytes() for name in _PROMPTS]
        scripts = [script.read_bytes() for script in _scripts(_words(self.command))]
        return {
            "command": self.command,
            "source": hashlib.sha256(b"\0".join([*prompts, *scripts])).hexdigest(),
            "time_limit_s": self.time_limit_s,
            "settings": self.settings.identity() if self.settings else None,
        }


def find_program(
    command: str, time_limit_s: float | None, converter: ModelSettings | None, staged: Staging
) -> ProgramSpec:
    if sys.platform == "win32":
        raise InputError("--command needs a POSIX shell: on Windows, use WSL")
    time_limit_s = DEFAULT_TIME_LIMIT_S if time_limit_s is None else time_limit_s
    if not 0 < time_limit_s <= MAX_TIME_LIMIT_S:
        raise InputError(f"--time-limit must be above 0 and at most {MAX_TIME_LIMIT_S:,.0f} seconds")
    if converter and converter.mode == "tools":
        raise InputError("--mode must be json or schema with --command, whose model calls no tools")
    words = [word for word in _words(command) if word.strip("();<>|&") and not _ASSIGNMENT.match(word)]
    if not words:
        raise InputError("--command needs a program, such as --command 'sh examples/kubectl_agent.sh'")
    # Records get these names and no other word of the command, since any other may be a key.
    names = [Path(words[0]).name, *(script.name for script in _scripts(words[1:]))]
    label = f"command:{' '.join(names)}" + (f"({converter.model})" if converter else "")
    return ProgramSpec(
        label, "command", converter, command=command.strip(), time_limit_s=time_limit_s, staged=staged
    )


def _words(command: str) -> list[str]:
    """Roughly as the shell splits it, which is enough to find the files that it names."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError as error:
        raise InputError(f"--command is not a shell command: {str(error).lower()}") from None


def _scripts(words: list[str]) -> list[Path]:
    """Other files are left out, since the program may write to them."""
    return [Path(word).expanduser() for word in words if _is_script(word)]


def _is_script(word: str) -> bool:
    try:
        if not (path := Path(word).expanduser()).is_file():
            return False
        with path.open("rb") as file:
            return path.suffix in _SCRIPT_SUFFIXES or file.read(2) == b"#!"
    except (OSError, RuntimeError, ValueError):  # most words are no path at all
        return False
