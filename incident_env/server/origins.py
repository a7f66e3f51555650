"""Keeping other sites' pages out. A browser lets any page post to loopback, or open a WebSocket there."""

from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from incident_env.server.refusal import Reason, Refusal


def objection(headers: Headers, local_address: str, allowed_hosts: Collection[str]) -> Refusal | None:
    host, origin = headers.get("host", "").lower(), headers.get("origin")
    # A site can point its own name at 127.0.0.1, and its pages are then of the same origin as the server.
    name = _name(f"//{host}")
    if host and is_loopback(local_address) and not (name in allowed_hosts or _cannot_be_rebound(name)):
        return Refusal(Reason.FOREIGN, f"this server is not known as '{host}': see `serve --allow-host`")
    if (
        origin is not None
        and origin.lower().partition("://")[2] != host
        and _name(origin) not in allowed_hosts
    ):
        return Refusal(
            Reason.FOREIGN, f"pages of '{origin}' may not use this server: see `serve --allow-host`"
        )
    return None


def _name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _cannot_be_rebound(name: str) -> bool:
    return name.rpartition(".")[2] == "localhost" or _address(name) is not None


def is_loopback(text: str) -> bool:
    address = _address(text)
    return address is not None and address.is_loopback


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
