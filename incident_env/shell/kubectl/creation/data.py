"""Config maps and secrets."""

import json
from base64 import b64encode

from incident_env.kube.api.kinds import CONFIG_MAP, SECRET
from incident_env.kube.api.status import quoted
from incident_env.shell.kubectl.creation.drafts import assignments, create, filled
from incident_env.shell.kubectl.files import file_text
from incident_env.shell.kubectl.invocation import Failure, Invocation

DATA_FLAGS = "from-literal= from-file= from-env-file="
REGISTRY_FLAGS = "docker-server= docker-username= docker-password= docker-email="


def _data(run: Invocation) -> dict[str, str]:
    pairs = [
        pair for each in run.every("from-literal") for pair in assignments([each], "literal source").items()
    ]
    for source in run.listed("from-file"):
        key, _, path = source.rpartition("=")
        pairs.append((key or path.rpartition("/")[2], file_text(run, path)))
    for path in run.listed("from-env-file"):
        lines = (line.lstrip() for line in file_text(run, path).removeprefix("\ufeff").splitlines())
        pairs += [line.partition("=")[::2] for line in lines if line and not line.startswith("#")]
    data: dict[str, str] = {}
    for key, value in pairs:
        if key in data:
            raise Failure(f"cannot add key {quoted(key)}, another key by that name already exists")
        data[key] = value
    return data


def config_map(run: Invocation) -> None:
    create(run, CONFIG_MAP, filled(data=_data(run)), "configmap:")


def _encoded(text: str) -> str:
    return b64encode(text.encode(errors="replace")).decode()


def _secret(run: Invocation, kind_of_secret: str, data: dict[str, str]) -> None:
    body = filled(type=kind_of_secret, data={key: _encoded(value) for key, value in data.items()})
    create(run, SECRET, body, "secret")


def generic_secret(run: Invocation) -> None:
    _secret(run, run.text("type"), _data(run))


def tls_secret(run: Invocation) -> None:
    if not (run.text("cert") and run.text("key")):
        raise Failure("key and cert must be specified")
    data = {"tls.crt": file_text(run, run.text("cert")), "tls.key": file_text(run, run.text("key"))}
    for text, what in zip(data.values(), ("certificate", "key"), strict=True):
        if "-----BEGIN " not in text:
            raise Failure(f"tls: failed to find any PEM data in {what} input")
    _secret(run, "kubernetes.io/tls", data)


def registry_secret(run: Invocation) -> None:
    user, password = run.text("docker-username"), run.text("docker-password")
    if run.has("from-file"):
        text = file_text(run, run.text("from-file").rpartition("=")[2])
    elif user and password:
        login = filled(username=user, password=password, email=run.text("docker-email"))
        login["auth"] = _encoded(f"{user}:{password}")
        server = run.text("docker-server", "https://index.docker.io/v1/")
        text = json.dumps({"auths": {server: login}}, separators=(",", ":"))
    else:
        raise Failure(
            "either --from-file or the combination of --docker-username, --docker-password and "
            "--docker-server is required"
        )
    _secret(run, "kubernetes.io/dockerconfigjson", {".dockerconfigjson": text})
