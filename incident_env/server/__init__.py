"""Episodes over stateful HTTP and OpenEnv's WebSocket. `app` is the server with its default settings."""

import os

from incident_env.server.application import create_app
from incident_env.server.settings import ServerSettings

__all__ = ["ServerSettings", "app", "create_app"]

app = create_app(ServerSettings.parse(token=os.environ.get("INCIDENT_ENV_TOKEN") or None))
