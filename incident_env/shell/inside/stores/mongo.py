"""`mongosh --eval`. It reads calls on `db`, and runs no JavaScript."""

import json
import re

from incident_env.catalog.vocabulary import Look
from incident_env.kube.client import Output
from incident_env.kube.software.stores import MAX_CONNECTIONS, READ_ONLY, REQUIRE_TLS
from incident_env.kube.state.software import Account
from incident_env.shell.inside.arguments import Failure, Misuse, Options, Unsupported, port_in
from incident_env.shell.inside.context import Context
from incident_env.shell.inside.stores.login import (
    MOST_STATEMENTS,
    Denied,
    Login,
    Target,
    Unreachable,
    log_in,
    target_in,
)
from incident_env.shell.inside.stores.sessions import end_sessions, sessions_of
from incident_env.shell.inside.stores.totals import statements

DATABASE, VERSION = "app", "7.0.14"

_FLAGS = (
    "host= port= username/u= password/p= authenticationDatabase= eval= quiet json norc "
    "tls tlsAllowInvalidCertificates"
)
_STRING = r"""'([^']*+)'|"([^"]*+)\""""
_TOKEN = re.compile(rf"{_STRING}|[][(){{}};\n]")
_SIBLING = re.compile(r"""\.getSiblingDB\(\s*+(?:'[^']*+'|"[^"]*+")\s*+\)""")
_PRINTED = re.compile(r"(?:printjson|print|E?JSON\.stringify)\((.*)\)", re.DOTALL)
_CALL = re.compile(r"db\.([\w.]+)\(([^()]*)\)(?:\.(ok|inprog|connections|users))?", re.DOTALL)
_OK = {"ok": 1}
_COMMANDS = {
    **dict.fromkeys(("usersInfo", "getUsers"), "getUsers"),
    **dict.fromkeys(("hello", "isMaster", "ismaster"), "ping"),
}
_USER_CALLS = (
    "createUser",
    "dropUser",
    "updateUser",
    "changeUserPassword",
    "grantRolesToUser",
    "revokeRolesFromUser",
)


class _ServerError(Exception):
    pass


def mongosh(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, _FLAGS)
    given = options.text("", "")
    host, _, port = options.text(
        "host", given.partition("/")[0] if re.search("[:/]", given) else ""
    ).partition(":")
    target = (
        target_in(given)
        if "://" in given
        else Target(host, port_in(port) if (port := options.text("port", port)) else 0)
    )
    target = target._replace(
        user=options.text("username", target.user),
        password=options.text("password", target.password or ""),
        tls=target.tls or options.has("tls"),
    )
    try:
        login = log_in(context, "mongodb", target)
    except Unreachable as why:
        raise Failure(
            f"MongoNetworkError: connect {target.host or '127.0.0.1'}:{target.port or 27017}: {why}"
        ) from None
    except Denied as why:
        raise Failure(f"MongoServerError: {why}") from None
    said = ""
    for statement in _statements(";".join(options.every("eval")) or stdin):
        try:
            answer = _evaluate(login, statement)
        except _ServerError as error:
            return Output(said, f"MongoServerError: {error}\n", 1)
        except Misuse as misuse:
            return Output(said, f"mongosh: {misuse}\n", 1)
        said += f"{answer if isinstance(answer, str) else json.dumps(answer, indent=2)}\n" * (
            answer is not None
        )
    return Output(said)


def _statements(script: str) -> list[str]:
    found, start, depth = [], 0, 0
    for token in _TOKEN.finditer(script):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] in ";\n" and depth <= 0:
            found.append(script[start : token.start()].strip())
            start = token.end()
    if not (found := [each for each in (*found, script[start:].strip()) if each]):
        raise Unsupported("an interactive session", "--eval")
    if len(found) > MOST_STATEMENTS:
        raise Misuse(f"at most {MOST_STATEMENTS} statements can be given")
    return found


def _field(text: str, name: str) -> str | None:
    found = re.search(rf"""\b{name}["']?\s*+:\s*+(?:{_STRING}|(\w+))""", text)
    return found and (found[1] or found[2] or found[3] or "")


def _evaluate(login: Login, statement: str) -> object:
    statement = _SIBLING.sub("", statement)
    statement = {"show users": "db.getUsers()", "show dbs": "db.adminCommand('listDatabases')"}.get(
        statement, statement
    )
    for _ in range(2):
        statement = printed[1].strip() if (printed := _PRINTED.fullmatch(statement)) else statement
    if re.fullmatch(r"use \S+|db ?= ?db", statement):  # All of its databases have the same users.
        return None
    if not (call := _CALL.fullmatch(statement)):
        raise Unsupported(f"'{statement}'", "one call on db at a time")
    name, given = call[1], call[2]
    if name in ("adminCommand", "runCommand") and (first := re.search(r"\w+", given)):
        name, given = _COMMANDS.get(first[0], first[0]), given[first.end() :].lstrip("'\"")
    answer = _read(login, _COMMANDS.get(name, name), given)
    answer = _write(login, name, given) if answer is NotImplemented else answer
    return answer.get(call[3]) if call[3] and isinstance(answer, dict) else answer


def _strings(text: str) -> list[str]:
    return [single or double for single, double in re.findall(_STRING, text)]


def _read(login: Login, name: str, given: str) -> object:
    roles = {
        own: ["root" if own == login.administrator else "readWrite"] * each.privileged
        for own, each in login.accounts.items()
    }
    users = {
        own: {"user": own, "db": "admin", "roles": [{"role": role, "db": DATABASE} for role in each]}
        for own, each in roles.items()
    }
    if name in ("currentOp", "serverStatus", "system.profile.find"):
        login.context.show(Look.QUERY, login.component)
    if name == "system.profile.find":
        return [
            {"command": text, "millis": round(mean_ms), "docsExamined": rows}
            for text, _, mean_ms, rows in statements(login.cluster.scene, login.component)
        ]
    if name == "currentOp":
        return {"inprog": _operations(login, given), **_OK}
    if name == "serverStatus":
        current = len(sessions_of(login, ""))
        connections = {"current": current, "available": max(login.most_connections - current, 0)}
        blocking = {"userWriteBlockMode": 2 if login.has_on(READ_ONLY) else 1}
        return {"version": VERSION, "connections": connections, "repl": blocking, **_OK}
    tls_mode = "requireTLS" if login.has_on(REQUIRE_TLS) else "preferTLS"
    return {
        "ping": _OK,
        "version": VERSION,
        "getUsers": {"users": list(users.values()), **_OK},
        "getUser": users.get((*_strings(given), "")[0], "null"),
        "getParameter": {"tlsMode": tls_mode, "maxIncomingConnections": login.most_connections, **_OK},
        "listDatabases": {
            "databases": [{"name": "admin"}, *[{"name": DATABASE}] * (not login.store.wiped)],
            **_OK,
        },
    }.get(name, NotImplemented)


def _operations(login: Login, given: str) -> list[dict[str, object]]:
    least_s = re.search(r"""secs_running["']?\s*+:\s*+\{\s*+["']?\$gte?["']?\s*+:\s*+([0-9]{1,9})""", given)
    if unknown := set(re.findall(r"""\b(\w+)["']?\s*+:""", given)) - {
        "active",
        "secs_running",
        "gt",
        "gte",
        "currentOp",
        "all",
        "ownOps",
    }:
        raise Unsupported(f"filtering by {min(unknown)}", "active or secs_running")
    with_idle = bool(re.search(r"^\s*+true|\$all", given))
    return [
        {
            "opid": each.id,
            "active": each.is_active,
            "secs_running": age_s,
            "client": f"{each.client}:{each.port}",
            "appName": each.application,
            "effectiveUsers": [{"user": each.user}],
            "command": each.statement,
            "locks": {"Collection": "W" if each.holds_lock else "r"},
            "waitingForLock": bool(each.blocked_by),
        }
        for each in sessions_of(login, "currentOp")
        if (each.is_active or each.holds_lock or with_idle)
        and (age_s := int(login.cluster.now_s - each.since_s)) >= (int(least_s[1]) if least_s else 0)
    ]


def _write(login: Login, name: str, given: str) -> object:
    if name == "dropDatabase" or (
        name.endswith((".drop", ".deleteMany", ".remove")) and given.strip() in ("", "{}")
    ):
        if objection := login.objection(writes=True):
            raise _ServerError(objection)
        login.wipe()
        return _OK
    if name not in (*_USER_CALLS, "killOp", "setUserWriteBlockMode", "setParameter"):
        raise Unsupported(name)
    if not login.may_administer:
        raise _ServerError(f"not authorized on admin to execute command {{ {name} }}")
    if name in _USER_CALLS:
        _change_user(login, name, given)
    elif name == "setUserWriteBlockMode":
        login.set_setting(READ_ONLY, _field(given, "global") or "")
    elif name == "killOp":
        if not (number := re.fullmatch(r"\s*+([0-9]{1,18})\s*+", _field(given, "op") or given)):
            raise _ServerError('Did not provide "op" field')
        end_sessions(login, [each for each in sessions_of(login, "") if each.id == int(number[1])])
        return {"info": "attempting to kill op", **_OK}
    else:
        _set_parameter(login, given)
    return _OK


def _set_parameter(login: Login, given: str) -> None:
    if (mode := _field(given, "tlsMode")) in ("requireTLS", "preferTLS", "allowTLS", "disabled"):
        login.set_setting(REQUIRE_TLS, "on" if mode == "requireTLS" else None)
    elif most := _field(given, "maxIncomingConnections"):
        login.set_setting(MAX_CONNECTIONS, most)
    else:
        raise Unsupported("that parameter", "tlsMode or maxIncomingConnections")


def _change_user(login: Login, call: str, given: str) -> None:
    strings = _strings(given)
    if not (name := (call == "createUser" and _field(given, "user")) or (*strings, "")[0]):
        raise _ServerError("a user's name must be given")
    account = login.accounts.get(name)
    if (call == "createUser") != (account is None):
        raise _ServerError(f'User "{name}@admin" {"already exists" if account else "not found"}')
    account = account or Account("", privileged=False)
    password = (*strings, None, None)[1] if call == "changeUserPassword" else _field(given, "pwd")
    if call in ("createUser", "changeUserPassword") and not password:
        raise _ServerError("Password cannot be empty")
    suffices = bool({"readWrite", "readWriteAnyDatabase", "dbOwner", "root"} & {*strings[1:]})
    if call in ("grantRolesToUser", "revokeRolesFromUser"):
        account = account._replace(privileged=call == "grantRolesToUser") if suffices else account
    elif re.search(r"""\broles["']?\s*+:""", given):
        account = account._replace(privileged=suffices)
    login.set_account(
        name, None if call == "dropUser" else account._replace(password=password or account.password)
    )
