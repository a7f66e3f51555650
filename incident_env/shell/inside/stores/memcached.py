"""Memcached's text protocol, which is typed into `nc`."""

from incident_env.catalog.vocabulary import Look
from incident_env.kube.api.quantities import MIB
from incident_env.shell.inside.arguments import Misuse, Unsupported
from incident_env.shell.inside.stores.login import MOST_STATEMENTS, Login
from incident_env.shell.inside.stores.sessions import sessions_of
from incident_env.shell.inside.stores.totals import lookups
from incident_env.telemetry.vitals import vitals

VERSION = "1.6.29"


def converse(login: Login, typed: str) -> str:
    commands = [" ".join(each.split()) for each in typed.splitlines() if each.strip()]
    if len(commands) > MOST_STATEMENTS:
        raise Misuse(f"at most {MOST_STATEMENTS} commands can be given")
    return "".join(f"{line}\r\n" for command in commands for line in _answer(login, command))


def _answer(login: Login, command: str) -> list[str]:
    if command == "flush_all":
        login.wipe()
        return ["OK"]
    if command in ("version", "quit"):
        return [f"VERSION {VERSION}"] * (command == "version")
    if command not in ("stats", "stats conns"):
        raise Unsupported(f"'{command}'", "stats, stats conns, version or flush_all")
    login.context.show(Look.QUERY, login.component)
    figures = _figures(login) if command == "stats" else _connections(login)
    return [*(f"STAT {name} {value}" for name, value in figures.items()), "END"]


def _figures(login: Login) -> dict[str, object]:
    scene, cache = login.cluster.scene, login.component
    now, (hits, misses, evictions) = vitals(scene, cache, scene.tick), lookups(scene, cache)
    return {
        "version": VERSION,
        "max_connections": now.clients_max,
        "curr_connections": now.clients_active,
        "cmd_get": hits + misses,
        "get_hits": hits,
        "get_misses": misses,
        "limit_maxbytes": int(cache.spec.memory_mb * MIB),
        "bytes": int(cache.spec.memory_mb * MIB * now.memory_pct / 100),
        "evictions": evictions,
    }


def _connections(login: Login) -> dict[str, object]:
    figures: dict[str, object] = {}
    for each in sessions_of(login, "stats"):
        figures[f"{each.id}:addr"] = f"tcp:{each.client}:{each.port}"
        figures[f"{each.id}:state"] = "conn_parse_cmd" if each.is_active else "conn_waiting"
        figures[f"{each.id}:secs_since_last_cmd"] = int(login.cluster.now_s - each.since_s)
    return figures
