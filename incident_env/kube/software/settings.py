"""How an application reads its settings: from its environment, its flag files, and its own defaults."""

import re
from collections.abc import Mapping
from functools import lru_cache

from incident_env.kube.api.objects import NOTHING
from incident_env.kube.state.software import Application, Effect, Process

FLAGS = "/etc/flags"  # a folder with a file for each, which it reads again when they change

_ADDRESS = re.compile(
    r"(?:[a-z][a-z0-9+:]*:///?)?(?:[^@/ ]*@)?"
    r"(?P<host>[A-Za-z0-9_.-]{1,253})(?::(?P<port>[0-9]{1,5}))?(?:[/?,].*)?"
)
# as in `Host=db;Port=5432` and `host=db port=5432`
_HOST_FIELD = re.compile(r"(?i)(?:^|[; ])(?:host|server)=([a-z0-9_.-]{1,253})(?:[:,]([0-9]{1,5}))?")
_PORT_FIELD = re.compile(r"(?i)(?:^|[; ])port=([0-9]{1,5})")
_NUMBER = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9})?")


def setting(process: Process, name: str) -> str:
    if name in process.environment:
        return process.environment[name]
    if not process.application:
        return ""
    flags: Mapping[str, str] = process.loaded or NOTHING
    return flags[name].strip() if name in flags else process.application.built_in.get(name, "")


def number(process: Process, name: str, usual: float) -> float:
    value = _number_in(setting(process, name))
    return usual if value is None else value


@lru_cache(maxsize=1024)
def _number_in(text: str) -> float | None:
    return float(text.strip()) if _NUMBER.fullmatch(text.strip()) else None


@lru_cache(maxsize=4096)
def address_in(text: str, usual_port: int) -> tuple[str, int] | None:
    if host := _HOST_FIELD.search(text):
        port = _PORT_FIELD.search(text)
        return host[1], int(host[2] or (port[1] if port else usual_port))
    match = _ADDRESS.fullmatch(text.strip())
    return (match["host"], int(match["port"] or usual_port)) if match else None


def mistake_in(application: Application, environment: Mapping[str, str]) -> str:
    """Why it will not start with this environment, if it will not."""
    for name in application.required:
        if not environment.get(name):
            return f"required setting {name} is not set"
    numbers = [application.port_setting, application.threads_setting, application.pool_setting]
    for peer in application.peers:
        numbers += (peer.timeout_ms, peer.retries)
        if peer.address in environment and not address_in(environment[peer.address], 0):
            return f"cannot parse {peer.address}: {environment[peer.address][:80]!r} is not an address"
    for name in numbers:
        if name in environment and _number_in(environment[name]) is None:
            return f"cannot parse {name}: {environment[name][:80]!r} is not a number"
    return ""


def config_of(application: Application, environment: Mapping[str, str]) -> int | None:
    """The number by which the physics knows this config, if it is one of those that it knows."""
    for number, (name, value) in enumerate(application.profiles):
        if environment.get(name) == value:
            return number
    return None


def effects_of(process: Process) -> list[Effect]:
    own = (*process.image.effects, *(process.application.effects if process.application else ()))
    if not own:
        return []
    return [each for each in own if not each.setting or _is_same(setting(process, each.setting), each.value)]


def _is_same(value: str, wanted: str) -> bool:
    """A switch may be spelled in several ways."""
    value, ayes = value.strip().lower(), ("on", "true", "1", "yes", "enabled")
    return value in ayes if wanted.lower() in ayes else value == wanted.lower()
