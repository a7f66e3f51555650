"""What the SQL clients share: statements, and SELECT over a store's own tables.

SQLite evaluates a SELECT, in memory. It is allowed only to read those tables and to call the functions listed
here, for a counted number of steps, so a query can open no file and gives the same rows in a replay.
"""

import re
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from incident_env.shell.inside.arguments import Misuse, Unsupported
from incident_env.shell.inside.stores.login import MOST_STATEMENTS

MOST_ROWS, MOST_STEPS, LONGEST_VALUE = 500, 100_000, 2000
NAME = r"""["'`]?([\w.$-]{1,63})["'`]?"""
TEXT = r"""('(?:[^']|'')*+'|"[^"]*+")"""

_SPLIT = re.compile(r"""--[ ][^\n]*+|\\G|\\[^\n]*+|(?:'[^']*+'?|"[^"]*+"?|(?!-- )[^;'"\\])++""")
_BUILT_IN = (
    "abs avg coalesce count group_concat ifnull length like lower max min nullif round "
    "substr substring sum upper trim replace instr"
)
_SHARED: dict[str, Callable[..., Any]] = {
    "first_of": lambda text, count: None if text is None else str(text)[:count],
    "concat": lambda *parts: "".join(str(each) for each in parts if each is not None),
}


class Rows(NamedTuple):
    names: Sequence[str]
    rows: Sequence[Sequence[Any]]


class Refused(Exception):
    """The server's answer to one statement."""


def statements_in(text: str) -> list[str]:
    """A backslash begins one of the client's own commands."""
    found = [each.strip() for each in _SPLIT.findall(text) if each.strip() and not each.startswith("-- ")]
    if len(found) > MOST_STATEMENTS:
        raise Misuse(f"at most {MOST_STATEMENTS} statements can be given")
    return found


def matched(pattern: str, statement: str) -> re.Match[str] | None:
    """In any case. The statement has single spaces outside its strings."""
    return re.fullmatch(pattern, statement, re.IGNORECASE | re.DOTALL)


def tidied(statement: str) -> str:
    return re.sub(rf"{TEXT}|\s+", lambda found: found[1] or " ", statement)


def unquoted(text: str) -> str:
    return text[1:-1].replace("''", "'")


def select(query: str, tables: Mapping[str, Rows], functions: Mapping[str, Callable[..., Any]]) -> Rows:
    functions = {**_SHARED, **functions}
    allowed, steps = {*_BUILT_IN.split(), *functions}, iter(range(MOST_STEPS // 1000))

    def authorise(action: int, first: str | None, second: str | None, *_: object) -> int:
        reads = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ)
        calls = action == sqlite3.SQLITE_FUNCTION and (second or "").lower() in allowed
        return sqlite3.SQLITE_OK if reads or calls else sqlite3.SQLITE_DENY

    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute("PRAGMA temp_store = MEMORY")
            for name in [each for each in tables if each in query.lower()]:
                names, rows = tables[name]
                database.execute(f"""CREATE TABLE "{name}" ("{'", "'.join(names)}")""")
                database.executemany(f"""INSERT INTO "{name}" VALUES ({", ".join("?" * len(names))})""", rows)
            for name, function in functions.items():
                database.create_function(name, -1, function)
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_VALUE)
            database.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, 100)
            database.set_authorizer(authorise)
            database.set_progress_handler(lambda: next(steps, None) is None, 1000)
            cursor = database.execute(re.sub(r"(?i)\bleft ?\(", "first_of(", query))
            found = Rows([each[0] for each in cursor.description or ()], cursor.fetchmany(MOST_ROWS + 1))
        except (sqlite3.Error, ValueError) as error:
            raise Unsupported(f"that query ({error})", f"a plain SELECT from {', '.join(tables)}") from None
    if len(found.rows) > MOST_ROWS:
        raise Misuse(f"a query may give at most {MOST_ROWS} rows")
    return found
