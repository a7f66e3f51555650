"""SELECT over the tables in which MySQL describes itself."""

import re
from collections.abc import Callable

from incident_env.catalog.vocabulary import Look
from incident_env.kube.software.stores import READ_ONLY, REQUIRE_TLS
from incident_env.shell.inside.arguments import Unsupported
from incident_env.shell.inside.stores.login import Login
from incident_env.shell.inside.stores.sessions import OWN_ID, Shown, sessions_of
from incident_env.shell.inside.stores.sql import Rows, select
from incident_env.shell.inside.stores.totals import deadlocks, statements

DATABASE, VERSION = "app", "8.0.39"

_PICOSECONDS_PER_MS = 10**9
_VARIABLE = re.compile(r"@@(?:global\.|session\.)?(\w+)", re.IGNORECASE)
_SCHEMA = re.compile(r"\b(?:information_schema|performance_schema|mysql|sys)\.", re.IGNORECASE)


def variables_of(login: Login) -> dict[str, str]:
    read_only, tls = ("ON" if login.has_on(each) else "OFF" for each in (READ_ONLY, REQUIRE_TLS))
    return {
        "max_connections": str(login.most_connections),
        "read_only": read_only,
        "require_secure_transport": tls,
        "super_read_only": read_only,
        "version": VERSION,
    }


def query(login: Login, statement: str, typed: str = "") -> Rows:
    """`typed` is what the client said, if the statement only stands for that."""
    variables = variables_of(login)

    def value(found: re.Match[str]) -> str:
        if (text := variables.get(found[1].lower())) is None:
            raise Unsupported(found[0], ", ".join(variables))
        return f"variable('{found[0]}', '{ {'ON': '1', 'OFF': '0'}.get(text, text) }')"

    functions: dict[str, Callable[..., object]] = {
        "variable": lambda name, text: text,
        "version": lambda: VERSION,
        "connection_id": lambda: OWN_ID,
        "database": lambda: DATABASE,
        "now": lambda: f"{login.context.moment(login.cluster.now_s):%Y-%m-%d %H:%M:%S}",
        **dict.fromkeys(("user", "current_user"), lambda: f"{login.user}@%"),
    }
    tables = _tables(login, sessions_of(login, typed or statement))
    if re.search(r"(?i)processlist|innodb_|events_statements|global_status", statement):
        login.context.show(Look.QUERY, login.component)
    found = select(_VARIABLE.sub(value, _SCHEMA.sub("", statement)), tables, functions)
    return found._replace(names=[own[0] if (own := _VARIABLE.search(each)) else each for each in found.names])


def _tables(login: Login, sessions: list[Shown]) -> dict[str, Rows]:
    users = [
        (name, "%", "N" if each.may_log_in else "Y", "caching_sha2_password")
        for name, each in login.accounts.items()
    ]
    busy = [each for each in sessions if (each.is_active or each.in_transaction) and each.id != OWN_ID]
    transactions = [
        (
            each.id,
            "LOCK WAIT" if each.blocked_by else "RUNNING",
            f"{login.context.moment(each.since_s):%Y-%m-%d %H:%M:%S}",
            each.statement if each.is_active else None,
            int(each.holds_lock),
        )
        for each in busy
    ]
    scene = login.cluster.scene
    status = {
        "Innodb_deadlocks": deadlocks(scene, login.component),
        "Innodb_row_lock_current_waits": sum(bool(each.blocked_by) for each in sessions),
        "Threads_connected": len(sessions),
        "Threads_running": sum(each.is_active for each in sessions),
    }
    digests = [
        (text, calls, round(mean_ms * _PICOSECONDS_PER_MS), calls * rows)
        for text, calls, mean_ms, rows in statements(scene, login.component)
    ]
    return {
        "processlist": Rows(
            ["Id", "User", "Host", "db", "Command", "Time", "State", "Info"],
            [_process(login, each) for each in sessions],
        ),
        "user": Rows(["User", "Host", "account_locked", "plugin"], users),
        "innodb_trx": Rows(
            ["trx_mysql_thread_id", "trx_state", "trx_started", "trx_query", "trx_tables_locked"],
            transactions,
        ),
        "innodb_lock_waits": Rows(
            ["waiting_pid", "waiting_query", "blocking_pid"],
            [(each.id, each.statement, each.blocked_by) for each in busy if each.blocked_by],
        ),
        "events_statements_summary_by_digest": Rows(
            ["DIGEST_TEXT", "COUNT_STAR", "AVG_TIMER_WAIT", "SUM_ROWS_EXAMINED"], digests
        ),
        "global_variables": Rows(["Variable_name", "Value"], list(variables_of(login).items())),
        "global_status": Rows(["Variable_name", "Value"], list(status.items())),
    }


def _process(login: Login, session: Shown) -> list[object]:
    state = "Waiting for table metadata lock" if session.blocked_by else "executing"
    command, state, info = ("Query", state, session.statement) if session.is_active else ("Sleep", "", None)
    age_s = int(login.cluster.now_s - session.since_s)
    return [
        session.id,
        session.user,
        f"{session.client}:{session.port}",
        DATABASE,
        command,
        age_s,
        state,
        info,
    ]
