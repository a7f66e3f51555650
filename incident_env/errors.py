"""The failures that callers are expected to tell apart. Each message is one line that names the cause."""

import difflib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Self

from pydantic import BaseModel, ValidationError


class InputError(ValueError):
    """An argument, a file or a call that cannot be used as given."""


class EpisodeOver(RuntimeError):
    """A step after the episode has ended."""


class ProviderOutage(RuntimeError):
    """A model's provider failed. An agent raises it so that the episode is played again, not scored."""


def unknown_name(what: str, name: str, known: Collection[str]) -> str:
    """Say that `name` is not a known `what`, with the nearest name or the choices."""
    if near := difflib.get_close_matches(name, known, n=1, cutoff=0.75):
        return f"unknown {what} '{name}': did you mean '{near[0]}'?"
    shown = list(known)[:40]
    more = f" and {len(known) - len(shown)} more" if len(known) > len(shown) else ""
    return f"unknown {what} '{name}': choose from {', '.join(shown)}{more}"


def check_name(what: str, name: str, known: Collection[str], where: str = "") -> str:
    """Return `name` if it is a known `what`. `where` says in which flag or file it was given."""
    if name not in known:
        raise InputError(f"{where}{': ' * bool(where)}{unknown_name(what, name, known)}")
    return name


@contextmanager
def errors_in(where: str) -> Iterator[None]:
    """Say where the input of any `InputError` came from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def file_problem(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else str(error)


def first_problem(error: ValidationError) -> str:
    """Pydantic's first complaint as one line, without the value, which may be a secret."""
    problem = error.errors(include_input=False, include_url=False)[0]
    where = ".".join(str(part) for part in problem["loc"])
    message = "unknown field" if problem["type"] == "extra_forbidden" else problem["msg"]
    message = message.removeprefix("Value error, ")
    return f"{where}: {message}" if where else message


class Parsed(BaseModel):
    """Settings that a user gives, whose first problem is raised as an `InputError`."""

    @classmethod
    def parse(cls, **given: object) -> Self:
        """None stands for the default."""
        try:
            return cls.model_validate({name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            raise InputError(first_problem(error)) from None
