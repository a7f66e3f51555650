"""What a workload's image and name suggest that it is."""

import re
from typing import NamedTuple

from incident_env.catalog.importing.inventory import split_image

# These two are no kinds of service.
LOAD_GENERATOR, TOOL = "load generator", "tool"


class Hint(NamedTuple):
    kind: str | None
    runtime: str | None


_SOFTWARE = {
    "postgres postgresql postgis timescaledb cockroach cockroachdb": Hint("database", "postgres"),
    "mysql mariadb percona": Hint("database", "mysql"),
    "mongo mongodb": Hint("database", "mongodb"),
    "cassandra clickhouse couchdb elasticsearch etcd mssql opensearch": Hint("database", "generic"),
    "redis valkey keydb": Hint("cache", "redis"),
    "memcached memcache": Hint("cache", "memcached"),
    "rabbitmq": Hint("service", "rabbitmq"),
    "kafka redpanda": Hint("broker", "kafka"),
    "loadgenerator locust jmeter gatling": Hint(LOAD_GENERATOR, None),
    "otelcol jaeger zipkin prometheus grafana kibana alertmanager zookeeper": Hint(TOOL, None),
    "nginx openresty kong": Hint("gateway", "nginx"),
    "envoy haproxy traefik": Hint("gateway", "generic"),
    "db database": Hint("database", None),
    "cache": Hint("cache", None),
    "consumer worker": Hint("consumer", None),
    "gateway frontend ingress bff": Hint("gateway", None),
    "java jdk jre openjdk temurin tomcat spring": Hint(None, "java"),
    "node nodejs": Hint(None, "node"),
    "python django flask": Hint(None, "python"),
    "go golang": Hint(None, "go"),
    "dotnet aspnet": Hint(None, "dotnet"),
    "cpp": Hint(None, "cpp"),
}
_BY_WORD = {word: hint for words, hint in _SOFTWARE.items() for word in words.split()}
# With one of these, a store's name says what the workload talks to, and not what it is.
_COMPANIONS = {
    *("admin", "api", "backup", "connect", "consumer", "exporter", "express", "operator", "producer"),
    *("service", "svc", "ui", "worker"),
}
_SERVERS = ("database", "cache", "broker")
# Names that are spelled in several ways, as one word.
_SPELLINGS = {
    "frontend": re.compile(r"front[-_]end"),
    "loadgenerator": re.compile(r"load[-_]?(gen(erator)?|test(er|s)?)\b|\bk6\b"),
    "otelcol": re.compile(r"(otel|opentelemetry)[-_]collector"),
}


def hint(name: str, image: str) -> Hint:
    """The image's own name counts first, then the workload's, then the image's tag and path."""
    path, software, tag = split_image(image)
    hints = _hints(software) + _hints(name)
    kind = next((each.kind for each in hints if each.kind), None)
    languages = [each for each in _hints(f"{tag} {path}") if not each.kind]
    store = kind in _SERVERS
    fitting = [each for each in hints + languages if each.kind == kind or not (each.kind or store)]
    return Hint(kind, next((each.runtime for each in fitting if each.runtime), None))


def _hints(text: str) -> list[Hint]:
    for word, spellings in _SPELLINGS.items():
        text = spellings.sub(word, text)
    words = re.findall("[a-z]+", text)
    found = [_BY_WORD[word] for word in words if word in _BY_WORD]
    if _COMPANIONS.intersection(words):
        return [each for each in found if each.kind not in _SERVERS]
    return found
