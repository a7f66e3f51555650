"""ConfigMaps and Secrets."""

import base64

import orjson

from incident_env.kube.api.objects import Object, annotations_of
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes

_NEEDED_KEYS = {
    "kubernetes.io/dockercfg": (".dockercfg",),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
}


def _check_data(causes: Causes, whole: Object, old: Object | None, *fields: str) -> None:
    for field in fields:
        for key in whole.get(field, ()):
            causes.form(f"{field}[{key}]", key, names.config_key)
    if old and old.get("immutable"):
        for field in ("immutable", *fields):
            if whole.get(field) != old.get(field):
                causes.forbidden(field, "field is immutable when `immutable` is set")


def check_config_map(causes: Causes, whole: Object, old: Object | None) -> None:
    _check_data(causes, whole, old, "data", "binaryData")
    for key in whole.get("binaryData", ()):
        if key in whole.get("data", ()):
            causes.invalid(f"data[{key}]", key, "duplicate of key present in binaryData")


def check_secret(causes: Causes, secret: Object, old: Object | None) -> None:
    if old:
        causes.immutable(secret, old, "", "type")
    _check_data(causes, secret, old, "data")
    data, purpose = secret.get("data", {}), secret["type"].removeprefix("kubernetes.io/")
    for key in _NEEDED_KEYS.get(secret["type"], ()):
        if key not in data:
            causes.required(f"data[{key}]")
        elif purpose.startswith("docker") and not _is_json_object(data[key]):
            causes.invalid(f"data[{key}]", "<secret contents redacted>", "must be a JSON object")
    if purpose == "basic-auth" and "username" not in data and "password" not in data:
        causes.required("data[username]")
        causes.required("data[password]")
    if purpose == "service-account-token" and not annotations_of(secret).get(
        "kubernetes.io/service-account.name"
    ):
        causes.required("metadata.annotations[kubernetes.io/service-account.name]")


def _is_json_object(encoded: str) -> bool:
    try:
        return isinstance(orjson.loads(base64.b64decode(encoded)), dict)
    except ValueError:
        return False
