"""The programs that containers and nodes both have."""

from functools import partial

from incident_env.shell.inside.context import Program
from incident_env.shell.inside.network import filters, lookups, openssl, sockets, web
from incident_env.shell.inside.running import wrapper
from incident_env.shell.inside.stores import mongo, mysql, postgres, redis
from incident_env.shell.inside.streams import groups, rabbitmq, topics
from incident_env.shell.inside.system import kernel, processes, resources, stress

_KAFKA: dict[str, Program] = {
    "kafka-consumer-groups": groups.consumer_groups,
    "kafka-streams-application-reset": groups.application_reset,
    "kafka-console-consumer": topics.console_consumer,
    "kafka-topics": topics.topics,
}
_KAFKA_FOLDERS = ("", "bin/", "/opt/kafka/bin/", "/opt/bitnami/kafka/bin/")

PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("sudo", "nohup", "setsid"), wrapper),
    "nslookup": lookups.nslookup,
    "host": lookups.host,
    "dig": lookups.dig,
    "getent": lookups.getent,
    **dict.fromkeys(("nc", "ncat", "netcat"), sockets.nc),
    "ping": sockets.ping,
    "httpd": sockets.httpd,
    **dict.fromkeys(("python", "python3"), sockets.python),
    "curl": web.curl,
    "wget": web.wget,
    "openssl": openssl.openssl,
    "tc": filters.tc,
    "iptables": filters.iptables,
    **{name: partial(stress.stress, name) for name in ("stress", "stress-ng")},
    "ps": processes.ps,
    "top": processes.top,
    "kill": processes.kill,
    "pgrep": processes.pgrep,
    **dict.fromkeys(("pkill", "killall"), processes.pkill),
    "df": resources.df,
    "free": resources.free,
    "uptime": kernel.uptime,
    "hostname": kernel.hostname,
    **dict.fromkeys(("ss", "netstat"), kernel.listeners),
    "id": resources.identity,
    "psql": postgres.psql,
    "pg_isready": postgres.pg_isready,
    "mysql": mysql.mysql,
    "mysqladmin": mysql.mysqladmin,
    **dict.fromkeys(("mongosh", "mongo"), mongo.mongosh),
    **dict.fromkeys(("redis-cli", "valkey-cli"), redis.redis_cli),
    "rabbitmqctl": rabbitmq.rabbitmqctl,
    **_KAFKA,
    **{f"{folder}{name}.sh": program for name, program in _KAFKA.items() for folder in _KAFKA_FOLDERS},
}
