"""`mysql` and `mysqladmin`."""

import re

from incident_env.kube.client import Output
from incident_env.kube.software.stores import MAX_CONNECTIONS, READ_ONLY, REQUIRE_TLS
from incident_env.kube.state.software import Account
from incident_env.shell.inside.arguments import Failure, Misuse, Options, Unsupported, lines, port_in
from incident_env.shell.inside.context import Context, variable
from incident_env.shell.inside.stores.login import Denied, Login, Target, Unreachable, log_in, reach
from incident_env.shell.inside.stores.mysql_tables import DATABASE, query
from incident_env.shell.inside.stores.sessions import end_sessions, sessions_of
from incident_env.shell.inside.stores.sql import (
    NAME,
    TEXT,
    Refused,
    Rows,
    matched,
    statements_in,
    tidied,
    unquoted,
)

_FLAGS = (
    "host/h= port/P= user/u= password/p= database/D= execute/e= skip-column-names/N silent/s batch/B table/t "
    "vertical/E ssl-mode= connect-timeout= protocol="
)
_SETTINGS = {
    **dict.fromkeys(("read_only", "super_read_only"), READ_ONLY),
    "max_connections": MAX_CONNECTIONS,
    "require_secure_transport": REQUIRE_TLS,
}
_USER = rf"""{NAME}(?:@["'`]?[\w.%-]+["'`]?)?"""
_NEEDS_SUPER = (
    "Error 1227 (42000): Access denied; you need (at least one of) the SUPER privilege(s) for this operation"
)


def _read(arguments: list[str]) -> tuple[Options, Target]:
    """A password has to be joined to its flag."""
    options = Options([each for each in arguments if each not in ("-p", "--password")], _FLAGS)
    port = port_in(options.text("port")) if options.has("port") else 0
    password, tls = (
        options.text("password", variable("MYSQL_PWD")),
        options.text("ssl-mode").lower() != "disabled",
    )
    return options, Target(
        options.text("host", variable("MYSQL_HOST")), port, options.text("user"), password, tls
    )


def _unreachable(target: Target, why: Unreachable) -> str:
    return f"Can't connect to MySQL server on '{target.host or 'localhost'}:{target.port or 3306}' ({why})"


def mysqladmin(context: Context, arguments: list[str], stdin: str) -> Output:
    options, target = _read(arguments)
    if options.words != ["ping"]:
        raise Unsupported("anything but ping", "`mysql -e`")
    try:
        reach(context, "mysql", target)
    except Unreachable as why:
        raise Misuse(f"connect to server failed\nerror: '{_unreachable(target, why)}'") from None
    return Output("mysqld is alive\n")


def mysql(context: Context, arguments: list[str], stdin: str) -> Output:
    options, target = _read(arguments)
    try:
        login = log_in(context, "mysql", target)
    except Unreachable as why:
        raise Failure(f"ERROR 2003 (HY000): {_unreachable(target, why)}") from None
    except Denied as why:
        raise Failure(str(why).replace("Error", "ERROR", 1)) from None
    if not (statements := statements_in(options.text("execute", stdin))):
        raise Unsupported("an interactive session", "-e, or statements on the standard input")
    said = ""
    for statement, following in zip(statements, [*statements[1:], ""], strict=True):
        try:
            found = None if statement == "\\G" else _execute(login, tidied(statement))
        except Refused as refusal:
            return Output(said, f"{str(refusal).replace('Error', 'ERROR', 1)}\n", 1)
        except Misuse as misuse:
            return Output(said, f"mysql: {misuse}\n", 1)
        if found and found.rows:
            said += _table(found, options, is_vertical=following == "\\G" or options.has("vertical"))
    return Output(said)


def _execute(login: Login, statement: str) -> Rows | None:
    if matched(r"select\b.*", statement):
        return query(login, statement)
    if matched(r"show .*", statement):
        return _show(login, statement)
    if matched(r"flush privileges|use \S+|begin|commit|unlock tables", statement):
        return None  # These change only a client's own session.
    if found := matched(r"kill (?:query |connection )?([0-9]{1,18})", statement):
        _kill(login, int(found[1]))
    elif found := matched(r"(drop (?:database|schema|table)|truncate|delete|insert|update)\b(.*)", statement):
        if objection := login.objection(writes=True):
            raise Refused(objection)
        if found[1].lower() in ("insert", "update") or " where " in found[2].lower():
            raise Unsupported("changing rows")
        login.wipe()
    elif not matched(r"(set|alter|create|drop|grant|revoke) .*", statement):
        raise Unsupported(f"'{statement}'")
    elif not login.may_administer:
        raise Refused(_NEEDS_SUPER)
    else:
        _administer(login, statement)
    return None


def _administer(login: Login, statement: str) -> None:
    if found := matched(r"set (?:(?:global|persist) |@@global\.)(\w+) ?= ?'?(\w+)'?", statement):
        if found[1].lower() not in _SETTINGS:
            raise Unsupported(f"setting {found[1]}", ", ".join(_SETTINGS))
        login.set_setting(_SETTINGS[found[1].lower()], None if found[2].lower() == "default" else found[2])
    else:
        _change_user(login, statement)


def _show(login: Login, statement: str) -> Rows:
    if matched(r"show (full )?processlist", statement):
        return query(login, "SELECT * FROM processlist", statement)
    if found := matched(
        r"show (?:global |session )?(variables|status)(?: (like .*)| (where .*))?", statement
    ):
        condition = f"WHERE Variable_name {found[2]}" if found[2] else found[3] or ""
        rows = query(login, f"SELECT * FROM global_{found[1]} {condition}", statement)
        if not rows.rows:
            raise Unsupported("that variable", f"SHOW {found[1].upper()} to see which there are")
        return rows
    if matched(r"show databases", statement):
        return Rows(
            ["Database"], [[DATABASE]] * (not login.store.wiped) + [["information_schema"], ["mysql"]]
        )
    if not (found := matched(rf"show grants(?: for {_USER})?", statement)):
        raise Unsupported(f"'{statement}'", "SHOW PROCESSLIST, VARIABLES, STATUS, GRANTS or DATABASES")
    name = found[1] or login.user
    if name not in login.accounts:
        raise Refused(f"Error 1141 (42000): There is no such grant defined for user '{name}' on host '%'")
    grants = ["USAGE ON *.*", *[f"ALL PRIVILEGES ON `{DATABASE}`.*"] * login.accounts[name].privileged]
    grants = ["ALL PRIVILEGES ON *.*"] if name == login.administrator else grants
    return Rows([f"Grants for {name}@%"], [[f"GRANT {each} TO `{name}`@`%`"] for each in grants])


def _kill(login: Login, number: int) -> None:
    if not (session := next((each for each in sessions_of(login, "") if each.id == number), None)):
        raise Refused(f"Error 1094 (HY000): Unknown thread id: {number}")
    if not login.may_administer and session.user != login.user:
        raise Refused(f"Error 1095 (HY000): You are not owner of thread {number}")
    end_sessions(login, [session])


def _change_user(login: Login, statement: str) -> None:
    if found := matched(rf"set password for {_USER} ?= ?{TEXT}", statement):
        statement = f"ALTER USER {found[1]} IDENTIFIED BY {found[2]}"
    if found := matched(rf"(grant|revoke) .+ (?:to|from) {_USER}(?: with grant option)?", statement):
        if not (account := login.accounts.get(found[2])):
            raise Refused("Error 1410 (42000): You are not allowed to create a user with GRANT")
        return login.set_account(found[2], account._replace(privileged=found[1].lower() == "grant"))
    if not (found := matched(rf"(create|alter|drop) user (if (?:not )?exists )?{_USER}( .*)?", statement)):
        raise Unsupported(f"'{statement}'")
    verb, name, account = found[1].upper(), found[3], login.accounts.get(found[3])
    if (verb == "CREATE") != (account is None):
        if found[2]:
            return None
        raise Refused(f"Error 1396 (HY000): Operation {verb} USER failed for '{name}'@'%'")
    account = account or Account("", privileged=False)
    for password, lock, word in re.findall(
        rf"(?i)identified (?:with \S+ )?by {TEXT}|account (lock|unlock)|(\S+)", found[4] or ""
    ):
        if word:
            raise Unsupported(word, "IDENTIFIED BY, ACCOUNT LOCK or ACCOUNT UNLOCK")
        account = (
            account._replace(password=unquoted(password))
            if password
            else account._replace(may_log_in=lock.lower() == "unlock")
        )
    return login.set_account(name, None if verb == "DROP" else account)


def _table(found: Rows, options: Options, *, is_vertical: bool) -> str:
    """With no terminal, it parts cells by tabs unless it is asked for a table."""
    names, rows = (
        list(found.names),
        [["NULL" if each is None else str(each) for each in row] for row in found.rows],
    )
    if is_vertical:
        width = max(map(len, names))
        records = (
            lines(f"{name:>{width}}: {cell}" for name, cell in zip(names, row, strict=True)) for row in rows
        )
        return "".join(f"{'*' * 27} {place}. row {'*' * 27}\n{each}" for place, each in enumerate(records, 1))
    heading = [] if options.has("skip-column-names") else [names]
    if not options.has("table"):
        return lines("\t".join(row) for row in heading + rows)
    widths = [max(map(len, column)) for column in zip(names, *rows, strict=True)]
    rule = f"+{'+'.join('-' * (each + 2) for each in widths)}+"
    said = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in heading + rows]
    return lines([rule, *said[: len(heading)], *[rule] * len(heading), *said[len(heading) :], rule])
