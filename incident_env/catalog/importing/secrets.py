"""Takes passwords, tokens and keys out of a user's objects, so that a topology file holds none."""

import re
from collections.abc import Callable
from typing import Any

REDACTED = "redacted"

_WORDS = (
    r"(?:password|passwd|pwd|requirepass|masterauth|passphrase|secret|token|credentials?"
    r"|(?:api|access|private|secret|signing|license)[._-]?key)"
)
_NAMES_A_SECRET = re.compile(
    rf"(?i)(?:{_WORDS}|(?:^|[._-])(?:pass|key|auth|salt)|authorization|cookie)"
    r"(?:[._-]?\d{1,3}|[._-](?:base|base64|b64|hash|value|old|new|prod|production|staging|dev|test))?$"
)
_WITHIN_TEXT = (
    re.compile(
        rf"(?im)(^( {{0,100}})[\w.-]{{0,60}}{_WORDS}: {{1,9}})[|>][-+]?(?:\r?\n\2 [^\n]*)+"
    ),  # a YAML block
    re.compile(rf"(?i)(<[\w.-]{{0,60}}{_WORDS}>)(?!\$)[^<]+"),
    re.compile(r"(?im)(^ {0,100}pass(?::| ?=) {0,9})(?!\$)\S[^\r\n]*"),
    re.compile(r"(://[^/:@\s]{0,200}:)(?!\$)[^/\s]{1,500}(?=@)"),  # the login of a URL
    re.compile(r"(?i)(https://)[0-9a-f]{20,100}(?=@)"),
    re.compile(r"^([\w.-]{1,100}:)(?!\$)[^/\s]{1,500}(?=@(?:tcp\(|[\w.-]{1,253}[:/]))"),
    re.compile(
        rf"""(?i)({_WORDS}["']?(?: ?= ?|:[ \t]{{1,9}}|:(?=["']))["']?)"""
        r"""(?!\$)(?:(?<=")[^"\n]+|(?<=')[^'\n]+|[^\s;&,"']+)"""
    ),
    re.compile(rf"(?im)((?:--[\w-]{{0,40}}{_WORDS}|^requirepass|^masterauth|\bbearer) +)(?![$-])\S+"),
    re.compile(r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s)[^-]+"),
)
_FREE_TEXT = ("value", "args", "command", "data", "annotations", "path")


def placeholder_for(key: str) -> str:
    """The API wants a registry's login to be JSON."""
    return "{}" if key in (".dockerconfigjson", ".dockercfg") else REDACTED


def names_a_secret(name: str) -> bool:
    return bool(_NAMES_A_SECRET.search(name))


def without_secrets(
    whole: dict[str, Any], values: dict[str, str], address: Callable[[str, str], str]
) -> dict[str, Any]:
    """A Secret keeps its keys, and of its `values` only the address of a service, which `address` finds."""
    rest: dict[str, Any] = _scrubbed(
        {key: part for key, part in whole.items() if key != "binaryData"}, free=False
    )
    if str(whole.get("kind")).lower() != "secret":
        binary = whole.get("binaryData")
        return rest | ({"binaryData": dict.fromkeys(binary, "")} if isinstance(binary, dict) else {})
    kept = {
        key: ("" if names_a_secret(key) else address(key, value)) or placeholder_for(key)
        for key, value in values.items()
    }
    return {
        key: rest[key] for key in ("apiVersion", "kind", "metadata", "type", "immutable") if key in rest
    } | {"stringData": kept}


def _scrubbed(part: Any, *, free: bool, name: str = "") -> Any:
    """`free` text is a program's to read, and `name` is what it is called."""
    if isinstance(part, dict):
        return {
            key: _scrubbed(
                value,
                free=free or key.lower() in _FREE_TEXT,
                name=key if free else str(part.get("name")) if key == "value" else "",
            )
            for key, value in part.items()
        }
    if isinstance(part, list):  # An argument is called by the flag before it.
        flags = (
            "",
            *(each if isinstance(each, str) and re.fullmatch(r"--[\w-]+", each) else "" for each in part),
        )
        return [_scrubbed(each, free=free, name=flag) for each, flag in zip(part, flags, strict=False)]
    if not free or part in (None, ""):
        return part
    if names_a_secret(name) and not re.fullmatch(r"(?i)\$\(\w+\)|--[\w-]+|true|false|yes|no", str(part)):
        return REDACTED
    for pattern in _WITHIN_TEXT if isinstance(part, str) else ():
        part = pattern.sub(rf"\1{REDACTED}", part)
    return part
