"""Running a command with the programs of its place."""

from collections.abc import Mapping
from functools import partial

from incident_env.kube.client import Output
from incident_env.shell.bash.caller import CALLER
from incident_env.shell.bash.scripts import Tool
from incident_env.shell.inside.arguments import Failure, Misuse, Unsupported, leading_options
from incident_env.shell.inside.context import Context, Program

MAX_ARGUMENTS, MAX_CHARACTERS = 200, 20_000  # of one program's arguments, and of them with its input


def bound(context: Context, programs: Mapping[str, Program]) -> dict[str, Tool]:
    return {name: partial(_answer, context, name, program) for name, program in programs.items()}


def _answer(context: Context, name: str, program: Program, arguments: list[str], stdin: str) -> Output:
    try:
        if len(arguments) > MAX_ARGUMENTS or len(stdin) + sum(map(len, arguments)) > MAX_CHARACTERS:
            raise Misuse(f"at most {MAX_ARGUMENTS} arguments and {MAX_CHARACTERS} characters can be given")
        output = program(context, [each.encode(errors="replace").decode() for each in arguments], stdin)
        if caller := CALLER.get(None):  # Otherwise a loop could print a long listing for seconds.
            caller.host.budget.spend_on(output.stdout)
        return output
    except Misuse as misuse:
        return Output(stderr=f"{name}: {misuse}\n", status=1)
    except Failure as failure:
        return Output(stderr=f"{failure}\n" if str(failure) else "", status=failure.status)


def wrapper(context: Context, arguments: list[str], stdin: str) -> Output:
    """`sudo`, `nohup` and their like only start the program that follows."""
    if not (words := leading_options(arguments, "ug")[1]):
        raise Unsupported("an interactive shell", "it with a command")
    caller = CALLER.get()
    if tool := caller.host.tools.get(words[0]):
        caller.host.budget.count_call()
        return tool(words[1:], stdin)
    return caller.shell.start(words, stdin)
