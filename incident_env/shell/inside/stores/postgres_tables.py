"""SELECT over the tables in which PostgreSQL describes itself. Times and intervals are seconds, as floats."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from incident_env.catalog.vocabulary import Look
from incident_env.kube.software.stores import READ_ONLY, REQUIRE_TLS
from incident_env.shell.inside.stores.login import Login
from incident_env.shell.inside.stores.sessions import OWN_ID, Shown, end_sessions, sessions_of
from incident_env.shell.inside.stores.sql import Refused, Rows, select
from incident_env.shell.inside.stores.totals import deadlocks, statements
from incident_env.shell.inside.system.resources import claims_in

DATABASE, VERSION = "app", "16.4"
RIGHTS = ("SELECT", "INSERT", "UPDATE", "DELETE")

_ACTIVITY = (
    "datname pid usename application_name client_addr client_port backend_start xact_start query_start "
    "state_change wait_event_type wait_event state query backend_type"
)
_LOCKS = (
    "locktype relation pid mode granted database page tuple virtualxid transactionid classid objid objsubid"
)
_STATEMENTS = "query calls total_exec_time mean_exec_time rows shared_blks_hit"
_FLAGS = re.compile(r"granted|rol(super|canlogin)|usesuper|pg_(terminate|cancel|reload|is)_\w+|has_\w+")
_PLAIN_NUMBER = re.compile(r"^(avg|round)$|exec_time|mean|_ms$")
_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_INTERVAL = r"'([0-9]{1,9}) ?([smhd])[a-z]*'"
_REWRITES = (
    (r"::\w+|\b(?:pg_catalog|information_schema)\.", ""),
    (r"\bextract ?\( ?epoch from\b", "epoch("),
    (r"\b([\w.]{1,80}) ?= ?any ?\(", r"is_among(\1, "),
    (r"\bilike\b", "like"),
    (r"\bstring_agg\b", "group_concat"),
    (r"\bis not distinct from\b", "is"),
    (r"\b(current_user|current_timestamp)\b", r"the_\1()"),
)
_ROWS_PER_BLOCK, _EMPTY_BYTES = 40, 8 * 2**20
_LONGEST_INTERVAL_S, _LAST_MOMENT_S = 1e9, 1e11


def settings_of(login: Login) -> dict[str, str]:
    read_only, tls = ("on" if login.has_on(each) else "off" for each in (READ_ONLY, REQUIRE_TLS))
    return {
        "default_transaction_read_only": read_only,
        "max_connections": str(login.most_connections),
        "server_version": VERSION,
        "ssl": tls,
        "transaction_read_only": read_only,
    }


def tables_of(login: Login) -> list[str]:
    """The application's, as the names of the store's operations have them."""
    names = (each.name.rpartition(" ")[2].lower() for each in login.component.endpoints if " " in each.name)
    return [] if login.store.wiped else sorted(set(names))


def query(login: Login, statement: str) -> Rows:
    sessions, ended = sessions_of(login, statement), list[int]()
    text = re.sub(
        rf"(?i)interval {_INTERVAL}|{_INTERVAL}::interval",
        lambda found: f"{int(found[1] or found[3]) * _UNITS_S[(found[2] or found[4]).lower()]}.0",
        statement,
    )
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    found = select(text, _tables(login, sessions), _functions(login, sessions, ended))
    if not login.may_administer and any(each.id in ended and each.user != login.user for each in sessions):
        raise Refused("permission denied to terminate process")
    end_sessions(login, [each for each in sessions if each.id in ended])
    if re.search(r"(?i)\bpg_(stat_|locks)", statement):
        login.context.show(Look.QUERY, login.component)
    names = [_heading(each) for each in found.names]
    return Rows(names, [[_shown(*pair) for pair in zip(names, row, strict=True)] for row in found.rows])


def _heading(name: str) -> str:
    if call := re.fullmatch(r"(?:the_)?(\w+)(\(.*\))?", name):
        return call[1].lower().replace("first_of", "left") if call[2] else name
    return name if re.fullmatch(r"[\w ]+", name) else "?column?"


def _shown(name: str, value: object) -> object:
    if value in (0, 1) and _FLAGS.fullmatch(name):
        return "t" if value else "f"
    if not isinstance(value, float) or not 0 <= value < _LAST_MOMENT_S or _PLAIN_NUMBER.search(name):
        return "" if value is None else value
    if value > _LONGEST_INTERVAL_S:
        return f"{datetime.fromtimestamp(value, UTC):%Y-%m-%d %H:%M:%S.%f}+00"
    return f"{int(value // 3600):02}:{int(value // 60 % 60):02}:{value % 60:06.3f}"


def _tables(login: Login, sessions: list[Shown]) -> dict[str, Rows]:
    accounts, tables = login.accounts, tables_of(login)
    roles = [
        (name, name == login.administrator, each.may_log_in, -1, None) for name, each in accounts.items()
    ]
    grants = [
        (name, "public", table, right)
        for name, each in accounts.items()
        for table in tables * each.privileged
        for right in RIGHTS
    ]
    return {
        "pg_stat_activity": Rows(_ACTIVITY.split(), [_activity(login, each) for each in sessions]),
        "pg_stat_statements": Rows(_STATEMENTS.split(), _statements(login)),
        "pg_stat_database": Rows(
            ["datname", "numbackends", "deadlocks"],
            [[DATABASE, len(sessions), deadlocks(login.cluster.scene, login.component)]],
        ),
        "pg_locks": Rows(_LOCKS.split(), _locks(sessions, tables)),
        # It has no replica.
        "pg_stat_replication": Rows(["pid", "client_addr", "state", "sync_state", "replay_lag"], []),
        "pg_replication_slots": Rows(["slot_name", "slot_type", "active", "restart_lsn", "wal_status"], []),
        **dict.fromkeys(
            ("pg_roles", "pg_authid"),
            Rows(["rolname", "rolsuper", "rolcanlogin", "rolconnlimit", "rolvaliduntil"], roles),
        ),
        "pg_user": Rows(["usename", "usesuper"], [each[:2] for each in roles if each[2]]),
        "pg_settings": Rows(
            ["name", "setting", "unit"], [(*each, None) for each in settings_of(login).items()]
        ),
        "pg_database": Rows(["datname"], [[DATABASE]] * (not login.store.wiped) + [["postgres"]]),
        **dict.fromkeys(
            ("role_table_grants", "table_privileges"),
            Rows(["grantee", "table_schema", "table_name", "privilege_type"], grants),
        ),
    }


def _statements(login: Login) -> list[list[object]]:
    return [
        [text, calls, round(calls * mean_ms), mean_ms, calls * rows, calls * rows // _ROWS_PER_BLOCK]
        for text, calls, mean_ms, rows in statements(login.cluster.scene, login.component)
    ]


def _activity(login: Login, session: Shown) -> list[object]:
    since = login.context.moment(session.since_s).timestamp()
    state = "idle in transaction" if session.in_transaction else "active" if session.is_active else "idle"
    waits = (
        ("Lock", "relation")
        if session.blocked_by
        else (None, None)
        if state == "active"
        else ("Client", "ClientRead")
    )
    application = "psql" if session.id == OWN_ID else session.application
    who = [DATABASE, session.id, session.user, application, session.client, session.port]
    times = [since - session.id % 600, None if state == "idle" else since, since, since]
    return [*who, *times, *waits, state, session.statement, "client backend"]


def _locks(sessions: list[Shown], tables: list[str]) -> list[list[object]]:
    locked = " ".join(each.statement for each in sessions if each.holds_lock)
    table = next((each for each in tables if each in locked), (*tables, None)[0])
    return [
        [
            "relation",
            table,
            each.id,
            "AccessExclusiveLock" if each.holds_lock else "AccessShareLock",
            not each.blocked_by,
            *[None] * 8,
        ]
        for each in sessions
        if each.is_active or each.holds_lock
    ]


def _size(login: Login) -> int:
    """All that its volume holds."""
    cluster, sizes = login.cluster, [_EMPTY_BYTES]
    for run in cluster.seated(login.component):
        mounted = claims_in(replace(login.context, run=run, container=run.application))
        sizes += [int(size * used) for _, size, used in mounted.values()]
    return max(sizes)


def _functions(login: Login, sessions: list[Shown], ended: list[int]) -> dict[str, Callable[..., object]]:
    by_id, now = {each.id: each for each in sessions}, float(login.context.now_unix_s)

    def terminate(pid: int) -> bool:
        ended.extend([pid] if pid in by_id and pid != OWN_ID else [])
        return pid in by_id

    def cancel(pid: int) -> bool:
        """A session that is idle in its transaction has no statement to cancel, and keeps its locks."""
        return pid in by_id and (by_id[pid].in_transaction or not by_id[pid].is_active or terminate(pid))

    return {
        "pg_terminate_backend": terminate,
        "pg_cancel_backend": cancel,
        "pg_backend_pid": lambda: OWN_ID,
        "pg_blocking_pids": lambda pid: f"{{{by_id[pid].blocked_by or ''}}}" if pid in by_id else "{}",
        "cardinality": lambda pids: int(pids != "{}"),
        "is_among": lambda pid, pids: pids == f"{{{pid}}}",
        "pg_database_size": lambda name: _size(login) if name == DATABASE else _EMPTY_BYTES,
        "pg_size_pretty": lambda size: f"{size / 2**30:.0f} GB" if size >= 10 * 2**30 else f"{size >> 20} MB",
        "date_trunc": lambda unit, seconds: seconds and seconds - seconds % _UNITS_S[unit[0].lower()],
        "pg_reload_conf": lambda: True,
        "pg_is_in_recovery": lambda: False,
        "has_table_privilege": lambda user, table, right: (
            user in login.accounts and login.accounts[user].privileged
        ),
        "current_setting": lambda name: settings_of(login)[name],
        "current_database": lambda: DATABASE,
        "the_current_user": lambda: login.user,
        "version": lambda: f"PostgreSQL {VERSION} on x86_64-pc-linux-gnu",
        **dict.fromkeys(("now", "clock_timestamp", "the_current_timestamp"), lambda: now),
        "age": lambda *times: None if None in times else (now, *times)[-2] - times[-1],
        "epoch": lambda seconds: None if seconds is None else int(seconds),
    }
