"""Reading a person's actions: words as well as JSON, with help, completion and mercy for typing slips."""

import io
import re
import sys
from typing import Any

from incident_env.cli import terminal
from incident_env.episode.actions import ACTION_TYPES, Action, Unreadable, read_action
from incident_env.errors import InputError, unknown_name

_HELP = ("help", "?")
_QUIT = ("quit", "exit", "q")
_NO_CAUSE = "none"


class Prompt:
    def __init__(self, briefing_data: dict[str, Any]) -> None:
        self._action_types: list[str] = briefing_data["action_types"]
        self._services: list[str] = briefing_data["services"]
        self._fault_types: list[str] = briefing_data["fault_types"]
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")

    def ask(self, label: str) -> Action | Unreadable | None:
        """The next action, or None to leave. JSON is played as it is; a slip in plain words costs no step."""
        while True:
            try:
                line = input(f"\n{label}").lstrip("\ufeff").strip()
            except EOFError:
                print()
                return None
            if not sys.stdin.isatty():
                print(terminal.one_line(line))  # a terminal would have echoed it
            if line.lower() in _QUIT:
                return None
            if line.lower() in _HELP:
                print(terminal.plain(self._help()))
            elif line.startswith("{"):
                return read_action(line)
            elif line:
                try:
                    return self._read_words(line)
                except InputError as slip:
                    print(terminal.one_line(f"{slip} (no step used)"))

    def complete_on_tab(self) -> None:
        import readline

        def complete(start: str, index: int) -> str | None:
            position = len(_words(readline.get_line_buffer()[: readline.get_begidx()] + "x")) - 1
            names = [self._action_types, self._services, self._fault_types][min(position, 2)]
            return [*(name for name in names if name.startswith(start)), None][index]

        readline.set_completer(complete)
        readline.set_completer_delims(" ,")
        readline.parse_and_bind(
            "bind ^I rl_complete" if "libedit" in str(readline.__doc__) else "tab: complete"
        )

    def _read_words(self, line: str) -> Action:
        action_type, *rest = _words(line.lower())
        _check("action", [action_type], self._action_types)
        declares = ACTION_TYPES[action_type].role == "declaration"
        if not 1 <= len(rest) <= (2 if declares else 1):
            raise InputError(f"type it as: {_usage(action_type)}")
        if declares:
            _check("service", rest[0].split(","), [*self._services, _NO_CAUSE])
            _check("fault type", rest[1].split(",") if rest[1:] else [], self._fault_types)
        else:
            _check("service", rest, self._services)
        return Action(action_type, *rest)

    def _help(self) -> str:
        usages = {_usage(name): ACTION_TYPES[name].summary for name in self._action_types}
        usages |= {"help": "show this", "quit": "leave without a score"}
        width = max(map(len, usages))
        return "\n".join(
            [
                *(f"  {usage:<{width}}  {summary}" for usage, summary in usages.items()),
                "Several causes: declare_rca SERVICE,SERVICE FAULT_TYPE,FAULT_TYPE. Tab completes names.",
                f"Services: {', '.join(self._services)}",
                f"Fault types: {', '.join(self._fault_types)}",
            ]
        )


def _words(line: str) -> list[str]:
    return re.sub(r" ?, ?", ",", " ".join(line.split())).split()


def _usage(action_type: str) -> str:
    declares = ACTION_TYPES[action_type].role == "declaration"
    return f"{action_type} SERVICE FAULT_TYPE" if declares else f"{action_type} SERVICE"


def _check(what: str, names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(unknown_name(what, name[:60], known))
