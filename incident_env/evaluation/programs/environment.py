"""What a program is given: the user's own environment without our secrets, and the way to its episode."""

import json
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path

from incident_env.episode.briefing import is_raw
from incident_env.episode.episode import Episode
from incident_env.evaluation.programs.spec import Stage
from incident_env.kube.api.times import stamp
from incident_env.llm.templates import render

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|SALT|PASSW|CREDENTIAL", re.IGNORECASE)
_MIN_SECRET_CHARS = 8  # a shorter value is more likely a setting, and would match ordinary words
_TOLD = ("time", "alerts", "services", "fault_types", "max_steps", "classic")
# Inside a pod, these would lead a Kubernetes client to the real cluster.
_REAL_CLUSTER = ("KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT", "KUBERNETES_MASTER")


def environment_for(episode: Episode, stage: Stage, folder: Path) -> dict[str, str]:
    """`folder` is a private one, which lasts as long as the program runs."""
    told = {name: episode.briefing.data[name] for name in _TOLD}
    shell = episode.arguments.interface == "shell"
    if shell:  # whose APIs all show the program's own time
        told["time"] = stamp(int(time.time()))
    name = "raw_program" if is_raw(told) else "program"
    kubeconfig = folder / "kubeconfig"
    kubeconfig.touch(0o600)
    kubeconfig.write_text(json.dumps(_kubeconfig(stage.kubernetes_url)))
    environment = _inherited(episode.arguments.salt)
    unproxied = ",".join(
        filter(None, [environment.get("no_proxy") or environment.get("NO_PROXY"), "127.0.0.1"])
    )
    return environment | {
        "KUBECONFIG": str(kubeconfig),
        "KUBECACHEDIR": str(folder / "cache"),
        **stage.monitoring_urls,
        "MCP_URL": stage.mcp_url,
        "INCIDENT_ALERT": episode.alert,
        "INCIDENT_BRIEFING": render(name, alert=episode.alert, stage=stage, shell=shell, **told),
        "INCIDENT_DATA": json.dumps(told),
        "NO_PROXY": unproxied,
        "no_proxy": unproxied,
    }


def without_secrets(text: str, environment: Mapping[str, str], stage: Stage) -> str:
    """A program's output, fit to be shown or sent to a model."""
    secrets = {value for name, value in environment.items() if _SECRET_NAME.search(name)}
    secrets.add(stage.mcp_url.rpartition("/")[2])  # the session's id
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _MIN_SECRET_CHARS:
            text = text.replace(secret, "[secret]")
    return text


def _inherited(salt: str | None) -> dict[str, str]:
    """The program keeps the keys of its own providers."""
    ours = [name for name in os.environ if name.startswith("INCIDENT_ENV_") and _SECRET_NAME.search(name)]
    values = {salt, os.environ.get("INCIDENT_ENV_TOKEN")}
    return {
        name: value
        for name, value in os.environ.items()
        if name not in (*ours, *_REAL_CLUSTER) and not (value and value in values)
    }


def _kubeconfig(server: str) -> dict[str, object]:
    name = "incident-env"
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": {"server": server}}],
        "users": [{"name": name, "user": {}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }
