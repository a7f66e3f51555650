"""How each kind of store is asked about its users, settings and sessions, and how each is set right."""

from typing import NamedTuple


class Dialect(NamedTuple):
    client: str  # takes one statement
    looks: tuple[str, ...]
    has_user: str  # Patterns, for the output of the looks. They and the statements are format strings.
    has_rights: str
    is_read_only: str
    requires_tls: str
    old_session: str
    limit: str
    create_user: str
    set_password: str
    grant: str
    allow_writes: str
    allow_plain: str
    kill: str
    set_limit: str


_MYSQL = Dialect(
    client="mysql -e",
    looks=(
        "SELECT user, account_locked FROM mysql.user",
        "SHOW GRANTS FOR {user}",
        "SHOW VARIABLES",
        "SHOW PROCESSLIST",
    ),
    has_user=r"^{user}\s+N",
    has_rights=r"GRANT (ALL|.*INSERT).* TO .{user}.",
    is_read_only=r"read_only\s+ON",
    requires_tls=r"require_secure_transport\s+ON",
    old_session=r"^(\d+)\s.*\s(?:Query|Sleep)\s+(?:[3-9]\d|\d{{3,}})\s.*",
    limit=r"max_connections\s+(\d+)",
    create_user="CREATE USER IF NOT EXISTS '{user}'@'%' IDENTIFIED BY '{password}';"
    " ALTER USER '{user}'@'%' ACCOUNT UNLOCK",
    set_password="ALTER USER '{user}'@'%' IDENTIFIED BY '{password}'",
    grant="GRANT ALL PRIVILEGES ON {database}.* TO '{user}'@'%'",
    allow_writes="SET GLOBAL read_only = OFF",
    allow_plain="SET GLOBAL require_secure_transport = OFF",
    kill="KILL {session}",
    set_limit="SET GLOBAL max_connections = {limit}",
)
_POSTGRES = Dialect(
    client="psql -c",
    looks=(
        "SELECT rolname, rolcanlogin FROM pg_roles",
        "\\dp",
        "SELECT name, setting FROM pg_settings",
        "SELECT pid, state, query FROM pg_stat_activity WHERE xact_start < now() - interval '30 seconds'",
    ),
    has_user=r"^ {user} +\| t",
    has_rights=r"\| {user} +\|.*INSERT",
    is_read_only=r"read_only +\| on",
    requires_tls=r"^ ssl +\| on",
    old_session=r"^ *(\d+) \| (?:active|idle in).*",
    limit=r"max_connections +\| (\d+)",
    create_user="CREATE ROLE {user} LOGIN PASSWORD '{password}'",
    set_password="ALTER ROLE {user} LOGIN PASSWORD '{password}'",
    grant="GRANT ALL PRIVILEGES ON ALL TABLES IN SCHEMA public TO {user}",
    allow_writes="ALTER SYSTEM SET default_transaction_read_only = off",
    allow_plain="ALTER SYSTEM SET ssl = off",
    kill="SELECT pg_terminate_backend({session})",
    set_limit="ALTER SYSTEM SET max_connections = {limit}",
)
_MONGODB = Dialect(
    client="mongosh --quiet --eval",
    looks=(
        "db.getUsers()",
        "db.serverStatus()",
        "db.adminCommand({{getParameter: 1, tlsMode: 1}})",
        "db.adminCommand({{getParameter: 1, maxIncomingConnections: 1}})",
        "db.currentOp()",
    ),
    has_user=r'"user": "{user}",\s+"db"',
    has_rights=r'"user": "{user}",[^\]]*"readWrite"',
    is_read_only=r'"userWriteBlockMode": 2',
    requires_tls="requireTLS",
    old_session=r'"opid": (\d+),[^}}]*?"secs_running": (?:[3-9]\d|\d{{3,}})[^}}]*',
    limit=r'"maxIncomingConnections": (\d+)',
    create_user='db.createUser({{user: "{user}", pwd: "{password}", roles: ["readWrite"]}})',
    set_password='db.changeUserPassword("{user}", "{password}")',
    grant='db.grantRolesToUser("{user}", ["readWrite"])',
    allow_writes="db.adminCommand({{setUserWriteBlockMode: 1, global: false}})",
    allow_plain='db.adminCommand({{setParameter: 1, tlsMode: "disabled"}})',
    kill="db.killOp({session})",
    set_limit="db.adminCommand({{setParameter: 1, maxIncomingConnections: {limit}}})",
)
_REDIS = Dialect(
    client="redis-cli",
    looks=(
        "ACL LIST",
        "INFO replication",
        "CONFIG GET maxclients",
        "CONFIG GET tls-auth-clients",
        "CLIENT LIST",
    ),
    has_user=r"^user \S+ on",
    has_rights=r"\+@all",
    is_read_only="role:slave",
    requires_tls=r"tls-auth-clients\s+yes",
    old_session=r"^id=(\d+) .*age=(?:[3-9]\d|\d{{3,}}) .*",
    limit=r"maxclients\s+(\d+)",
    create_user="ACL SETUSER default on '>{password}'",
    set_password="CONFIG SET requirepass {password}",
    grant="ACL SETUSER default +@all",
    allow_writes="REPLICAOF NO ONE",
    allow_plain="CONFIG SET tls-auth-clients no",
    kill="CLIENT KILL ID {session}",
    set_limit="CONFIG SET maxclients {limit}",
)

BY_PORT = {3306: _MYSQL, 5432: _POSTGRES, 27017: _MONGODB, 6379: _REDIS}
