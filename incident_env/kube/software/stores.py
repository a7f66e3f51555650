"""What a database, a cache or a broker asks of a client, and what it says when it turns one away."""

from incident_env.catalog.conditions import Condition
from incident_env.kube.network.ends import Missed
from incident_env.kube.state.software import Datastore
from incident_env.world.system import Component

READ_ONLY, MAX_CONNECTIONS, REQUIRE_TLS = "read_only", "max_connections", "require_tls"
DATA_FOLDERS = {"postgres": "/var/lib/postgresql/data", "mysql": "/var/lib/mysql", "mongodb": "/data/db"}
WITH_ACCOUNTS = (*DATA_FOLDERS, "redis")
DATA_OWNER = 999  # the user that the files of a store belong to
ADMINISTRATORS = {"postgres": "postgres", "mysql": "root", "mongodb": "root", "redis": "default"}

_REFUSALS = {
    "postgres": {
        "password": 'FATAL: password authentication failed for user "{user}" (SQLSTATE 28P01)',
        "login": 'FATAL: role "{user}" is not permitted to log in (SQLSTATE 28000)',
        "privilege": "ERROR: permission denied for schema public (SQLSTATE 42501)",
        "tls": 'FATAL: no pg_hba.conf entry for user "{user}", no encryption (SQLSTATE 28000)',
        "write": "ERROR: cannot execute INSERT in a read-only transaction (SQLSTATE 25006)",
    },
    "mysql": {
        "password": "Error 1045 (28000): Access denied for user '{user}' (using password: YES)",
        "login": "Error 3118 (HY000): Access denied for user '{user}'. Account is locked.",
        "privilege": "Error 1142 (42000): SELECT command denied to user '{user}'",
        "tls": "Error 3159 (HY000): Connections using insecure transport are prohibited",
        "write": "Error 1290 (HY000): The MySQL server is running with the --read-only option "
        "so it cannot execute this statement",
    },
    "mongodb": {
        "password": "(AuthenticationFailed) code 18: Authentication failed.",
        "privilege": "(Unauthorized) code 13: not authorized to execute command",
        "tls": "(SSLHandshakeFailed) code 141: The server is configured to only allow SSL connections",
        "write": "(UserWritesBlocked) code 371: User writes blocked",
    },
    "redis": {
        "password": "WRONGPASS invalid username-password pair or user is disabled.",
        "privilege": "NOPERM User {user} has no permissions to run this command",
        "tls": "connection reset by peer during the TLS handshake",
        "write": "READONLY You can't write against a read only replica.",
    },
}


def is_on(value: str) -> bool:
    return value.strip().lower() in (
        "1",
        "on",
        "true",
        "yes",
        "require",
        "required",
        "enabled",
        "verify-full",
    )


def refusal_of(
    store: Datastore, component: Component, user: str, password: str | None, *, tls: bool, writes: bool
) -> Missed | None:
    """With no password, the client is on the store's own socket, and is taken at its word."""
    if not (words := _REFUSALS.get(component.spec.runtime)):
        return None
    account = store.accounts.get(user)
    if password is not None and is_on(store.settings.get(REQUIRE_TLS, "")) and not tls:
        why = "tls"
    elif store.accounts and (account is None or password not in (None, account.password)):
        why = "password"
    elif account and not account.may_log_in:
        why = "login"
    elif account and not account.privileged:
        why = "privilege"
    elif writes and is_on(store.settings.get(READ_ONLY, "")):
        return Missed(Condition.CALL_FAILED, words["write"])
    else:
        return None
    return Missed(Condition.CALL_DENIED, words.get(why, words["password"]).format(user=user))
