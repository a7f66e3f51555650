"""The optional bearer token, checked before any route sees a request or a socket."""

import hashlib
import hmac

from starlette.datastructures import Headers
from starlette.types import Scope

from incident_env.server.refusal import CLUSTER_APIS, Reason, Refusal, api_of

# Probes carry no secrets. Nor does kubectl over plain HTTP, so there the session's id is the credential.
# The console's page and its files hold no data, and ask for the token.
_OPEN = ("health", *CLUSTER_APIS, "", "static")


def objection(scope: Scope, token: str | None) -> Refusal | None:
    if token is None or api_of(scope) in _OPEN:
        return None
    scheme, _, sent = Headers(scope=scope).get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and hmac.compare_digest(_digest(sent.strip()), _digest(token)):
        return None
    return Refusal(Reason.NO_TOKEN, "send this server's token as `Authorization: Bearer TOKEN`")


def _digest(token: str) -> bytes:
    """Digests are compared in place of tokens, so that not even a token's length shows in the time taken."""
    return hashlib.sha256(token.encode()).digest()
