"""Who may read recorded answers, or have the server work and write: its operator, and no mere player."""

from starlette.requests import Request

from incident_env.server.origins import is_loopback
from incident_env.server.settings import ServerSettings

_OF_A_PROXY = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")


def why_locked(request: Request, settings: ServerSettings) -> str | None:
    """None for the operator."""
    if settings.play_only:
        return "this server was started with --play-only"
    # A link or an image on another site carries no Origin, and so has passed `origins.objection`.
    if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        return "another site's page may not ask for this"
    if settings.token is not None or _is_local(request, settings):  # `bearer.objection` has checked the token
        return None
    return (
        "records hold answers, and this server may be reachable from other machines: "
        "run `incident-env serve` on loopback with no proxy, or give it a --token"
    )


def _is_local(request: Request, settings: ServerSettings) -> bool:
    """A proxy on the same machine connects from loopback too, so any sign of one counts against a request."""
    proxied = (
        bool(settings.allowed_hosts)
        or any(name in request.headers for name in _OF_A_PROXY)
        or request.scope["http_version"] == "1.0"  # as nginx speaks, which adds no header unless told to
    )
    peer = request.client.host if request.client else ""
    return settings.loopback_only and is_loopback(peer) and not proxied
