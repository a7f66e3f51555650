"""What a workload's image and name suggest that it is."""

import re
from typing import NamedTuple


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
_COMPANIONS = {"admin", "api", "backup", "exporter", "express", "operator", "service", "svc", "ui", "worker"}


def hint(name: str, image: str) -> Hint:
    """The image's own name counts first, then the workload's, then the image's tag and path."""
    path, _, last = image.partition("@")[0].rpartition("/")
    software, _, tag = last.partition(":")
    hints = _hints(software) + _hints(name.replace("front-end", "frontend"))
    kind = next((each.kind for each in hints if each.kind), None)
    languages = [each for each in _hints(f"{tag} {path}") if not each.kind]
    store = kind in ("database", "cache")
    fitting = [each for each in hints + languages if each.kind == kind or not (each.kind or store)]
    return Hint(kind, next((each.runtime for each in fitting if each.runtime), None))


def _hints(text: str) -> list[Hint]:
    words = re.findall("[a-z]+", text)
    found = [_BY_WORD[word] for word in words if word in _BY_WORD]
    if _COMPANIONS.intersection(words):
        return [each for each in found if each.kind not in ("database", "cache")]
    return found
