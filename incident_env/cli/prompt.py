"""Reading a person's actions: words as well as JSON, with help, completion and mercy for typing slips."""

import contextlib
import io
import re
import sys
from typing import Any

from incident_env.catalog.actions import ACTION_TYPES, ALL, SHELL
from incident_env.cli import terminal
from incident_env.episode.actions import FALSE_ALARM, Action, BadAction, Unreadable, read_action
from incident_env.episode.briefing import is_raw
from incident_env.errors import InputError, unknown_name

_HELP = ("help", "?")
_QUIT = ("quit", "exit", "q")
_USAGES = {
    "declare_rca": "SERVICE FAULT_TYPE",
    "scale_service": "SERVICE [REPLICAS]",
    "wait": "",
    SHELL: "COMMAND",
}
_RAW_DECLARATION = "declare_rca OBJECT [FIELD] [-- SUMMARY]"
_RAW_HELP = f"""\
  COMMAND  run it in bash, as in: kubectl get pods -A
  wait     let time pass
  help     show this
  quit     leave without a score
  {_RAW_DECLARATION}
           name the root cause and end the episode, as in: declare_rca deploy/NAME spec.replicas
An object is KIND/NAME or NAMESPACE/KIND/NAME, or none.
Several causes: declare_rca OBJECT,OBJECT FIELD,FIELD."""
_COMMAND = re.compile(rf"{SHELL}\s+|(?=(?:kubectl|curl|sleep|echo|cat)\b)")
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?\s*['"]?(\w+)""")


class Prompt:
    def __init__(self, briefing_data: dict[str, Any]) -> None:
        self._action_types: list[str] = briefing_data["action_types"]
        self._services: list[str] = briefing_data["services"]
        self._fault_types: list[str] = briefing_data["fault_types"]
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")

    def introduction(self) -> str:
        lines = ["Type an action and its target, such as `check_health SERVICE`, or `help`, or `quit`."]
        if SHELL in self._action_types:
            lines.append(
                "A line that starts with `kubectl` or `curl` goes to the shell, as does `shell COMMAND`."
            )
        return "\n".join(lines)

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
            elif SHELL in self._action_types and (start := _COMMAND.match(line)):
                return read_action({"action_type": SHELL, "command": _continued(line[start.end() :])})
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

    def _read_words(self, line: str) -> Action | Unreadable:
        action_type, *rest = _words(line.lower())
        _check("action", [action_type], self._action_types)
        most = len(_usage(action_type).split()) - 1
        if not min(most, 1) <= len(rest) <= most:
            raise InputError(f"type it as: {_usage(action_type)}")
        target, detail = [*rest, "", ""][:2]
        if action_type == "declare_rca":
            _check("service", target.split(","), [*self._services, FALSE_ALARM])
            _check("fault type", detail.split(",") if detail else [], self._fault_types)
            return Action(action_type, target, fault_type=detail)
        if (action_type, target) != ("list_changes", ALL):
            _check("service", rest[:1], self._services)
        return read_action({"action_type": action_type, "target": target, "replicas": detail})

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


class RawPrompt(Prompt):
    """Any line that is not one of the other two actions is a command."""

    def introduction(self) -> str:
        return f"Type a command, or `wait`, or `{_RAW_DECLARATION}`, or `help`, or `quit`."

    def _read_words(self, line: str) -> Action | Unreadable:
        from incident_env.episode.raw_game import claims_of

        if line.lower() == "wait":
            return Action("wait")
        if line.split()[0].lower() not in ("declare_rca", "declare"):
            return read_action({"action_type": SHELL, "command": _continued(line)})
        claim, _, summary = line.partition(" -- ")
        if not 2 <= len(words := _words(claim)) <= 3:
            raise InputError(f"type it as: {_RAW_DECLARATION}")
        fields = dict(zip(("target", "field"), words[1:], strict=False))
        action = read_action({"action_type": "declare_rca", "summary": summary, **fields})
        assert isinstance(action, Action)
        try:
            claims_of(action)
        except BadAction as slip:
            raise InputError(str(slip)) from None
        return action

    def _help(self) -> str:
        return _RAW_HELP


def prompt_for(briefing_data: dict[str, Any]) -> Prompt:
    return (RawPrompt if is_raw(briefing_data) else Prompt)(briefing_data)


def _continued(line: str) -> str:
    """The whole of a command that goes on after a backslash, or with a here-document."""
    lines = [line]
    with contextlib.suppress(EOFError):
        while lines[-1].endswith("\\"):
            lines.append(input("> "))
        for delimiter in _HERE_DOCUMENT.findall("\n".join(lines)):
            while lines[-1].strip() != delimiter:
                lines.append(input("> "))
    return "\n".join(lines)


def _words(line: str) -> list[str]:
    return re.sub(r" ?, ?", ",", " ".join(line.split())).split()


def _usage(action_type: str) -> str:
    return f"{action_type} {_USAGES.get(action_type, 'SERVICE')}".strip()


def _check(what: str, names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(unknown_name(what, name[:60], known))
