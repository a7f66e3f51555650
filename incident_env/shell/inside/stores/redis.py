"""`redis-cli`. It prints as it does with no terminal, and an error from the server is not a failure."""

import hashlib
import shlex
from fnmatch import fnmatchcase

from incident_env.catalog.vocabulary import Look
from incident_env.kube.client import Output
from incident_env.kube.kubelet.usage import pod_use
from incident_env.kube.software.stores import MAX_CONNECTIONS, READ_ONLY, REQUIRE_TLS
from incident_env.kube.state.software import Account
from incident_env.shell.inside.arguments import Failure, Misuse, Options, Unsupported, lines, port_in
from incident_env.shell.inside.context import Context, variable
from incident_env.shell.inside.stores.login import (
    MOST_STATEMENTS,
    Denied,
    Login,
    Target,
    Unreachable,
    log_in,
    target_in,
)
from incident_env.shell.inside.stores.sessions import OWN_ID, end_sessions, sessions_of
from incident_env.shell.inside.stores.totals import lookups

VERSION = "7.2.5"

_POLICY = "allkeys-lru"
_FLAGS = "/h= /p= /u= /n= /e pass/a= user= tls insecure raw no-auth-warning"
_WITH_VALUES = ("-h", "-p", "-u", "-n", "-a", "--pass", "--user")
_SETTINGS = {"maxclients": MAX_CONNECTIONS, "replica-read-only": READ_ONLY, "tls-auth-clients": REQUIRE_TLS}


class _ServerError(Exception):
    pass


def redis_cli(context: Context, arguments: list[str], stdin: str) -> Output:
    place = 0
    while place < len(arguments) and arguments[place].startswith("-"):
        place += 1 + (arguments[place] in _WITH_VALUES)
    options, words = Options(arguments[:place], _FLAGS), arguments[place:]
    target = _target(options)
    try:
        commands = [words] if words else [shlex.split(each) for each in stdin.splitlines() if each.strip()]
    except ValueError:
        raise Failure("Invalid argument(s)") from None
    if not 0 < len(commands) <= MOST_STATEMENTS:
        raise Misuse(f"give a command, or at most {MOST_STATEMENTS} on the standard input")
    try:
        login = log_in(context, "redis", target)
    except Unreachable as why:
        raise Failure(
            f"Could not connect to Redis at {target.host or '127.0.0.1'}:{target.port or 6379}: {why}"
        ) from None
    except Denied as why:
        raise Failure(
            f"AUTH failed: {why}" if target.password else "NOAUTH Authentication required."
        ) from None
    said, status = "", 0
    for name, *rest in filter(None, commands):
        try:
            said += lines(_execute(login, name.upper(), rest))
        except _ServerError as error:
            said, status = f"{said}{error}\n", int(options.has("e"))
        except Misuse as misuse:
            return Output(said, f"redis-cli: {misuse}\n", 1)
    return Output(said, status=status)


def _target(options: Options) -> Target:
    if options.has("u"):
        return target_in(options.text("u"))
    port, password = (
        port_in(options.text("p")) if options.has("p") else 0,
        options.text("pass", variable("REDISCLI_AUTH")),
    )
    return Target(options.text("h"), port, options.text("user"), password, options.has("tls"))


def _execute(login: Login, name: str, words: list[str]) -> list[object]:
    command, rest = " ".join([name, *words[:1]]).upper(), words[1:]
    if name == "PING":
        return ["PONG"]
    if name == "INFO":
        return _info(login, "".join(words[:1]).lower())
    if name in ("FLUSHALL", "FLUSHDB"):
        if objection := login.objection(writes=True):
            raise _ServerError(objection)
        login.wipe()
        return ["OK"]
    if not login.may_administer:
        raise _ServerError(f"NOPERM User {login.user} has no permissions to run the '{name.lower()}' command")
    if command in ("REPLICAOF NO", "SLAVEOF NO"):
        login.set_setting(READ_ONLY, None)
        return ["OK"]
    if not (answer := {"ACL": _acl, "CONFIG": _config, "CLIENT": _client}.get(name)):
        raise Unsupported(name, "PING, INFO, ACL, CONFIG, CLIENT, REPLICAOF NO ONE or FLUSHALL")
    return answer(login, command.partition(" ")[2], rest)


def _info(login: Login, wanted: str) -> list[object]:
    cluster, component = login.cluster, login.component
    runs = cluster.seated(component)
    used_mb = max((pod_use(cluster, run).memory_mb for run in runs), default=0.0)
    rate = sum(cluster.scene.operation(cluster.scene.tick, each.index).rate for each in component.endpoints)
    hits, misses, evictions = lookups(cluster.scene, component)
    login.context.show(Look.QUERY, component)
    sections: dict[str, dict[str, object]] = {
        "Server": {"redis_version": VERSION, "redis_mode": "standalone"},
        "Clients": {"connected_clients": len(sessions_of(login, "")), "maxclients": login.most_connections},
        "Memory": {
            "used_memory": int(used_mb * 2**20),
            "used_memory_human": f"{used_mb:.2f}M",
            "maxmemory": int(component.spec.memory_mb * 2**20),
            "maxmemory_policy": _POLICY,
        },
        "Stats": {
            "instantaneous_ops_per_sec": round(rate),
            "evicted_keys": evictions,
            "keyspace_hits": hits,
            "keyspace_misses": misses,
        },
        "Replication": {"role": "slave" if login.has_on(READ_ONLY) else "master", "connected_slaves": 0},
    }
    if not (names := [each for each in sections if wanted in ("", "all", "everything", each.lower())]):
        raise Unsupported(f"the section {wanted}", ", ".join(sections))
    return [
        f"# {name}\n" + lines(f"{field}:{value}" for field, value in sections[name].items()) for name in names
    ]


def _acl(login: Login, command: str, words: list[str]) -> list[object]:
    accounts = login.accounts
    rules = {
        name: f"{'on' if each.may_log_in else 'off'} "
        f"{f'#{_digest(each.password)}' if each.password else 'nopass'} "
        f"~* &* {'+' if each.privileged else '-'}@all"
        for name, each in accounts.items()
    }
    if command in ("LIST", "USERS", "WHOAMI"):
        listed = {
            "LIST": [f"user {name} {each}" for name, each in rules.items()],
            "USERS": accounts,
            "WHOAMI": [login.user],
        }
        return [*listed[command]]
    if command not in ("GETUSER", "DELUSER", "SETUSER") or not words:
        raise Unsupported(f"ACL {command}", "LIST, USERS, WHOAMI, or GETUSER, SETUSER or DELUSER with a name")
    name = words[0]
    if command == "GETUSER":
        return [*rules.get(name, "").split(" ")]
    if command == "DELUSER":
        if name == login.administrator:
            raise _ServerError("ERR The 'default' user cannot be removed")
        if name in accounts:
            login.set_account(name, None)
        return [int(name in accounts)]
    account = accounts.get(name, Account("", False, False))
    for rule in words[1:]:
        account = _with_rule(account, rule)
    login.set_account(name, account)
    return ["OK"]


def _with_rule(account: Account, rule: str) -> Account:
    if rule.startswith(">"):
        return account._replace(password=rule[1:])
    if rule in ("on", "off"):
        return account._replace(may_log_in=rule == "on")
    if rule in ("+@all", "allcommands", "-@all", "nocommands"):
        return account._replace(privileged=rule in ("+@all", "allcommands"))
    if rule not in ("~*", "&*", "allkeys", "allchannels"):  # Every user has these.
        raise Unsupported(f"the rule {rule}", "on, off, >PASSWORD, +@all or -@all")
    return account


def _digest(password: str) -> str:
    return hashlib.sha256(password.encode(errors="replace")).hexdigest()


def _config(login: Login, command: str, words: list[str]) -> list[object]:
    values = {
        "maxclients": str(login.most_connections),
        "replica-read-only": "yes" if login.has_on(READ_ONLY) else "no",
        "requirepass": login.accounts[login.administrator].password,
        "tls-auth-clients": "yes" if login.has_on(REQUIRE_TLS) else "no",
    }
    fixed = {"maxmemory": str(int(login.component.spec.memory_mb * 2**20)), "maxmemory-policy": _POLICY}
    values |= fixed if command == "GET" else {}
    names = [each for each in values if words and fnmatchcase(each, words[0].lower()[:64])]
    if command == "GET" and names:
        return [each for name in names for each in (name, values[name])]
    if command != "SET" or len(words) != 2 or (name := words[0].lower()) not in values:
        raise Unsupported("that", f"CONFIG GET or SET with {', '.join(values)}")
    if name != "requirepass":
        login.set_setting(_SETTINGS[name], words[1])
    elif words[1]:
        login.set_account(
            login.administrator, login.accounts[login.administrator]._replace(password=words[1])
        )
    else:
        login.change(login.store._replace(accounts={}))
    return ["OK"]


def _client(login: Login, command: str, words: list[str]) -> list[object]:
    sessions, now_s = sessions_of(login, "client|list"), login.cluster.now_s
    if command == "LIST":
        login.context.show(Look.QUERY, login.component)
        return [
            f"id={each.id} addr={each.client}:{each.port} name={each.application} "
            f"age={int(now_s - each.since_s)} "
            f"idle={0 if each.is_active else int(now_s - each.since_s)} db=0 "
            f"cmd={each.statement.partition(' ')[0].lower()} user={each.user}"
            for each in sessions
        ]
    field, value = ("addr", *words)[-2:] if 0 < len(words) < 3 else ("", "")
    if command != "KILL" or field.lower() not in ("id", "addr", "user", "type"):
        raise Unsupported("that", "CLIENT LIST, or CLIENT KILL with ID, ADDR, USER or TYPE")
    ended = [
        each
        for each in sessions
        if each.id != OWN_ID
        and value
        == {"id": str(each.id), "addr": f"{each.client}:{each.port}", "user": each.user}.get(
            field.lower(), "normal"
        )
    ]
    if len(words) == 1 and not ended:
        raise _ServerError("ERR No such client")
    end_sessions(login, ended)
    return ["OK" if len(words) == 1 else len(ended)]
