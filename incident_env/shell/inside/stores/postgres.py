"""`psql` and `pg_isready`."""

import csv
import io
import re

from incident_env.kube.client import Output
from incident_env.kube.software.stores import MAX_CONNECTIONS, READ_ONLY, REQUIRE_TLS
from incident_env.kube.state.software import Account
from incident_env.shell.bash.files import read_file
from incident_env.shell.inside.arguments import Failure, Misuse, Options, Unsupported, lines, port_in
from incident_env.shell.inside.context import Context, variable
from incident_env.shell.inside.stores import postgres_tables
from incident_env.shell.inside.stores.login import (
    Denied,
    Login,
    Target,
    Unreachable,
    log_in,
    reach,
    target_in,
)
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

_WHERE = "host/h= port/p= username/U= dbname/d= quiet/q"
_FLAGS = (
    f"{_WHERE} command/c= file/f= list/l tuples-only/t no-align/A expanded/x field-separator/F= "
    "no-password/w no-psqlrc/X set/v= pset/P= csv"
)
_SETTINGS = {
    "default_transaction_read_only": READ_ONLY,
    "max_connections": MAX_CONNECTIONS,
    "ssl": REQUIRE_TLS,
}
_SHORTHANDS = {
    "du": "SELECT rolname AS \"Role name\", CASE WHEN rolsuper THEN 'Superuser' WHEN rolcanlogin THEN '' "
    "ELSE 'Cannot login' END AS \"Attributes\" FROM pg_roles ORDER BY 1",
    "dp": "SELECT table_name, grantee, group_concat(privilege_type) AS privileges "
    "FROM role_table_grants GROUP BY 1, 2",
    "l": "SELECT datname FROM pg_database",
    "dt": "SELECT DISTINCT table_schema, table_name FROM role_table_grants",
}


def _target(options: Options) -> Target:
    given = [options.text("dbname"), *options.words]
    if url := next((each for each in given if "://" in each), None):
        target = target_in(url)
        return target._replace(
            password=target.password or variable("PGPASSWORD"), tls="sslmode=disable" not in url
        )
    fields = dict(re.findall(r"\b(\w+)=(\S*)", " ".join(given)))
    port = fields.get("port") or options.text("port", variable("PGPORT"))
    return Target(
        fields.get("host") or options.text("host", variable("PGHOST")),
        port_in(port) if port else 0,
        fields.get("user") or options.text("username", "".join(options.words[1:2]) or variable("PGUSER")),
        fields.get("password") or variable("PGPASSWORD"),
        fields.get("sslmode", variable("PGSSLMODE")) != "disable",
    )


def pg_isready(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, f"{_WHERE} timeout/t=")
    target, answer, status = _target(options), "accepting connections", 0
    try:
        reach(context, "postgres", target)
    except Unreachable:
        answer, status = "no response", 2
    said = f"{target.host or '/var/run/postgresql'}:{target.port or 5432} - {answer}\n"
    return Output(said * (not options.has("quiet")), status=status)


def psql(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, _FLAGS)
    target, name = _target(options), options.text("file", "-")
    try:
        login = log_in(context, "postgres", target)
    except (Unreachable, Denied) as why:
        where = f'at "{target.host or "localhost"}", port {target.port or 5432}'
        raise Failure(f"psql: error: connection to server {where} failed: {why}", 2) from None
    if (script := stdin if name == "-" else read_file(name)) is None:
        raise Misuse(f"error: {name}: No such file or directory")
    script = "\n;".join(options.every("command") + ["\\l"] * options.has("list")) or script
    if not (statements := statements_in(script)):
        raise Unsupported("an interactive session", "-c, or statements on the standard input")
    said = ""
    for statement in statements:
        if matched(r"\\x( on| auto)?", statement):
            options.add("expanded", "")
            continue
        try:
            answer = _execute(login, tidied(statement))
        except Refused as refusal:
            return Output(said, f"ERROR:  {str(refusal).removeprefix('ERROR: ')}\n", 1)
        except Misuse as misuse:
            return Output(said, f"psql: {misuse}\n", 1)
        said += (
            _table(answer, options)
            if isinstance(answer, Rows)
            else f"{answer}\n" * (not options.has("quiet"))
        )
    return Output(said)


def _execute(login: Login, statement: str) -> Rows | str:
    if short := matched(r"\\(du|dg|dp|z|l|dt)\+?", statement):
        name = short[1].lower()
        return postgres_tables.query(login, _SHORTHANDS[{"dg": "du", "z": "dp"}.get(name, name)])
    if matched(r"(select|with)\b.*", statement):
        return postgres_tables.query(login, statement)
    if shown := matched(r"show (\w+)", statement):
        settings, name = postgres_tables.settings_of(login), shown[1].lower()
        if name != "all" and name not in settings:
            raise Unsupported(f"the setting {name}", ", ".join(settings))
        return (
            Rows(["name", "setting"], list(settings.items()))
            if name == "all"
            else Rows([name], [[settings[name]]])
        )
    if matched(r"begin|commit", statement):
        return statement.upper()
    if matched(r"set (session )?default_transaction_read_only ?(=|to) ?'?(off|false)'?", statement):
        return "SET"  # An administrator's changes are taken whatever this is.
    if data := matched(r"(drop (?:database|schema|table)|truncate|delete|insert|update)\b(.*)", statement):
        return _write(login, data[1].upper(), data[2])
    if not matched(r"(alter|create|drop|grant|revoke) .*", statement):
        raise Unsupported(f"'{statement}'")
    if not login.may_administer:
        raise Refused("permission denied: only a superuser may do that")
    return _configure(login, statement) or _change_role(login, statement)


def _write(login: Login, verb: str, rest: str) -> str:
    if objection := login.objection(writes=True):
        raise Refused(objection.replace("INSERT", verb))
    if verb in ("INSERT", "UPDATE") or " where " in rest.lower():
        raise Unsupported("changing the application's rows")
    login.wipe()
    return {"TRUNCATE": "TRUNCATE TABLE"}.get(verb, verb)


def _configure(login: Login, statement: str) -> str:
    change = r"(?:set (\w+) ?(?:=|to) ?'?(\w+)'?|reset (\w+))"
    if not (found := matched(rf"alter (system|database|role|user)(?: {NAME})? {change}", statement)):
        return ""
    name, value = (found[3] or found[5]).lower(), found[4]
    if name not in _SETTINGS:
        raise Unsupported(f"setting {name}", ", ".join(_SETTINGS))
    login.set_setting(_SETTINGS[name], None if value is None or value.lower() == "default" else value)
    return f"ALTER {found[1].upper().replace('USER', 'ROLE')}"


def _account(login: Login, name: str) -> Account:
    if name not in login.accounts:
        raise Refused(f'role "{name}" does not exist')
    return login.accounts[name]


def _change_role(login: Login, statement: str) -> str:
    if found := matched(
        rf"(grant|revoke) (.+) (?:to|from) {NAME}(?: cascade| with grant option)?", statement
    ):
        login.set_account(
            found[3], _account(login, found[3])._replace(privileged=found[1].lower() == "grant")
        )
        return found[1].upper()
    if not (found := matched(rf"(create|alter|drop) (user|role) (if exists )?{NAME}( .*)?", statement)):
        raise Unsupported(f"'{statement}'")
    verb, name = found[1].upper(), found[4]
    if verb == "CREATE" and name in login.accounts:
        raise Refused(f'role "{name}" already exists')
    if verb == "DROP" and name == login.user:
        raise Refused("current user cannot be dropped")
    if verb == "CREATE":
        login.set_account(name, _with(Account("", found[2].lower() == "user", False), found[5] or ""))
    elif name in login.accounts or not found[3]:
        account = _account(login, name)
        login.set_account(name, None if verb == "DROP" else _with(account, found[5] or ""))
    return f"{verb} ROLE"


def _with(account: Account, attributes: str) -> Account:
    for password, word in re.findall(rf"(?i)password {TEXT}|(\S+)", attributes):
        if password:
            account = account._replace(password=unquoted(password))
        elif word.lower() in ("login", "nologin"):
            account = account._replace(may_log_in=word.lower() == "login")
        elif word.lower() not in ("with", "encrypted"):
            raise Unsupported(f"the attribute {word}", "PASSWORD, LOGIN or NOLOGIN")
    return account


def _table(found: Rows, options: Options) -> str:
    names, rows, is_bare = (
        found.names,
        [list(map(str, row)) for row in found.rows],
        options.has("tuples-only"),
    )
    count = f"({len(rows)} row{'s' * (len(rows) != 1)})"
    if options.has("csv"):
        written = io.StringIO()
        csv.writer(written, lineterminator="\n").writerows(rows if is_bare else [names, *rows])
        return written.getvalue()
    if options.has("no-align"):
        separator = options.text("field-separator", "|")[:8]
        return lines(separator.join(row) for row in (rows if is_bare else [names, *rows, [count]]))
    if options.has("expanded") and rows:
        width = max(map(len, names))
        records = (
            lines(f"{name:<{width}} | {cell}" for name, cell in zip(names, row, strict=True)) for row in rows
        )
        return "".join(f"-[ RECORD {place} ]-\n{each}" for place, each in enumerate(records, 1)) + "\n"
    widths = [max(map(len, column)) for column in zip(names, *rows, strict=True)]
    body = [
        "|".join(
            f" {cell!s:{'>' if isinstance(cell, int) else '<'}{width}} "
            for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in found.rows
    ]
    heading = "|".join(f" {name:^{width}} " for name, width in zip(names, widths, strict=True))
    return lines(
        [*body, ""] if is_bare else [heading, "+".join("-" * (each + 2) for each in widths), *body, count, ""]
    )
