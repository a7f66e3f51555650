"""CoreDNS's configuration, and the answers that follow from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import re2

MAX_CHARACTERS, MAX_NAME_CHARACTERS = 20_000, 255

# These change no answer.
_QUIET = (
    *("errors", "health", "ready", "prometheus", "cache", "loop", "reload", "loadbalance", "log", "debug"),
    *("bind", "bufsize", "autopath", "minimal", "metadata", "trace", "cancel", "nsid", "pprof"),
)


class BadCorefile(Exception):
    """Its message is what CoreDNS says before it exits."""


class Directive(NamedTuple):
    words: tuple[str, ...]
    line: int
    block: tuple["Directive", ...] = ()

    def option(self, name: str) -> tuple[str, ...] | None:
        return next((each.words[1:] for each in self.block if each.words[0] == name), None)


class Answer(NamedTuple):
    code: str = "NOERROR"
    address: str = ""  # if the file itself gives one
    in_cluster: str = ""  # the part of the name before the cluster's zone, if the objects decide


class _Rewrite(NamedTuple):
    match: str
    old: str
    new: str
    continues: bool

    def applied(self, name: str) -> str | None:
        """None if the rule is not about that name."""
        whole, (match, old, new, _) = f"{name}.", self
        if match == "regex":
            if not (found := re2.search(old, whole)):
                return None
            for number, group in enumerate((found.group(), *found.groups())):
                new = new.replace(f"{{{number}}}", group or "")[:MAX_NAME_CHARACTERS]
            return new
        if match == "prefix":
            return new + whole.removeprefix(old) if whole.startswith(old) else None
        if match == "substring":
            return whole.replace(old, new) if old in whole else None
        old = old.rstrip(".")
        if match == "suffix":
            return name.removesuffix(old) + new if name.endswith(old) else None
        return new if name == old else None


@dataclass(frozen=True)
class Corefile:
    text: str
    servers: tuple[Directive, ...] = field(compare=False)

    @property
    def reloads(self) -> bool:
        return any(server.option("reload") is not None for server in self.servers)

    @property
    def ports(self) -> tuple[int, ...]:
        ports = [_zone_and_port(word)[1] for server in self.servers for word in server.words]
        own = (("health", 8080), ("ready", 8181), ("prometheus", 9153))
        ports += [port for name, port in own for server in self.servers if server.option(name) is not None]
        return tuple(dict.fromkeys(ports))

    def answer(self, name: str) -> Answer:
        """Plugins act in CoreDNS's own order, whatever their order in the file."""
        zones = [
            (len(zone), server)
            for server in self.servers
            for zone, port in map(_zone_and_port, server.words)
            if port == 53 and _is_within(name, zone)
        ]
        if not zones:
            return Answer("REFUSED")
        server = max(zones, key=lambda each: each[0])[1]
        for each in _plugins(server, "rewrite"):
            rule = _rule_of(each)
            if (rewritten := rule.applied(name)) is not None:
                name = rewritten.rstrip(".")[:MAX_NAME_CHARACTERS]
                if not rule.continues:
                    break
        for plugin, respond in _PLUGINS.items():
            for each in _plugins(server, plugin):
                if answer := respond(each, name):
                    return answer
        return Answer("SERVFAIL")


def _plugins(server: Directive, name: str) -> Iterator[Directive]:
    return (each for each in server.block if each.words[0] == name)


def _rule_of(directive: Directive) -> _Rewrite:
    """It may stand on one line, or in a block. What follows it only changes how an answer is worded."""
    words = [*directive.words[1:], *(word for each in directive.block for word in each.words)]
    mode = words.pop(0) if words[:1] in (["stop"], ["continue"]) else "stop"
    if words[:1] != ["name"]:
        raise _mistake(directive.line, "this cluster's CoreDNS rewrites only names")
    match = words.pop(1) if words[1:] and words[1] in _MATCHES else "exact"
    if len(words) < 3:
        raise _mistake(directive.line, "too few arguments for a name rule")
    return _Rewrite(match, words[1].strip('"'), words[2].strip('"'), mode == "continue")


def _zone_and_port(word: str) -> tuple[str, int]:
    zone, _, port = word.removeprefix("dns://").partition(":")
    return zone, int(port) if port.isdecimal() and len(port) < 6 else 53


def _is_within(name: str, zone: str) -> bool:
    zone = zone.strip(".")
    return not zone or name == zone or name.endswith(f".{zone}")


def _template(directive: Directive, name: str) -> Answer | None:
    _, _, record, *zones = directive.words
    if record not in ("ANY", "A") or not any(_is_within(name, zone) for zone in zones or ["."]):
        return None
    patterns = directive.option("match")
    if patterns and not any(re2.search(each.strip('"'), f"{name}.") for each in patterns):
        return None if directive.option("fallthrough") is not None else Answer("SERVFAIL")
    code, answer = (directive.option("rcode") or ("NOERROR",))[0], directive.option("answer")
    return Answer(code, answer[-1].strip('"') if answer else "")


def _hosts(directive: Directive, name: str) -> Answer | None:
    for entry in directive.block:
        if name in entry.words[1:] and entry.words[0] != "fallthrough":
            return Answer(address=entry.words[0])
    return None if directive.option("fallthrough") is not None else Answer("SERVFAIL")


def _kubernetes(directive: Directive, name: str) -> Answer | None:
    zone = next((each for each in directive.words[1:] if _is_within(name, each)), None)
    return None if zone is None else Answer(in_cluster=name.removesuffix(zone.strip(".")) or ".")


def _forward(directive: Directive, name: str) -> Answer | None:
    """The world outside knows none of the cluster's names."""
    return Answer("NXDOMAIN") if _is_within(name, directive.words[1]) else None


_PLUGINS = {"template": _template, "hosts": _hosts, "kubernetes": _kubernetes, "forward": _forward}
_FEWEST_WORDS = {"template": 3, "forward": 3}
_MATCHES = ("exact", "prefix", "suffix", "substring", "regex")


@lru_cache(maxsize=64)
def read_corefile(text: str) -> Corefile:
    if len(text) > MAX_CHARACTERS:
        raise BadCorefile(f"Corefile: this cluster's CoreDNS reads at most {MAX_CHARACTERS} characters")
    blocks: list[list[Directive]] = [[]]
    for number, line in enumerate(text.splitlines(), 1):
        words = line.partition("#")[0].split()
        if words == ["}"] and len(blocks) > 1:
            block = tuple(blocks.pop())
            blocks[-1][-1] = blocks[-1][-1]._replace(block=block)
        elif words in (["}"], ["{"]) or len(blocks) > 3:
            raise _mistake(number, f"Unexpected '{line.strip()}'")
        elif words:
            opens = words[-1] == "{"
            blocks[-1].append(Directive(tuple(words[: len(words) - opens]), number))
            blocks += [[]] * opens
    if len(blocks) > 1 or not blocks[0]:
        raise _mistake(text.count("\n") + 1, "Unexpected EOF")
    for plugin in (each for server in blocks[0] for each in server.block):
        _check(plugin)
    return Corefile(text, tuple(blocks[0]))


def _check(plugin: Directive) -> None:
    name = plugin.words[0]
    if name not in (*_QUIET, *_PLUGINS, "rewrite"):
        raise _mistake(plugin.line, f"Unknown directive '{name}'")
    if len(plugin.words) < _FEWEST_WORDS.get(name, 1):
        raise _mistake(
            plugin.line, f"Wrong argument count or unexpected line ending after '{plugin.words[-1]}'"
        )
    options = re2.Options()
    options.log_errors = False
    patterns = plugin.option("match") or ()
    if name == "rewrite" and (rule := _rule_of(plugin)).match == "regex":
        patterns = (rule.old,)
    for pattern in patterns:
        try:
            re2.compile(pattern.strip('"'), options)
        except re2.error:
            raise _mistake(plugin.line, f"could not parse regex: {pattern}") from None


def _mistake(line: int, what: str) -> BadCorefile:
    return BadCorefile(f"/etc/coredns/Corefile:{line} - Error during parsing: {what}")
