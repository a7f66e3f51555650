"""The program behind admission webhooks. Each of its policy files answers at a path of its name."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from incident_env.kube.api.documents import read_document
from incident_env.kube.api.objects import Object, labels_of, with_spec
from incident_env.kube.api.patches import merged
from incident_env.kube.api.status import ApiError
from incident_env.kube.network.certificates import Certificate, served_from

POLICIES, CERTIFICATES = "/etc/policies", "/etc/certs"


class BadPolicies(Exception):
    """Its message is what the server says before it exits."""


class Policy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    description: str = ""
    delay_seconds: float = 0.0
    required_labels: tuple[str, ...] = ()
    patch: dict[str, Any] = {}  # a merge patch of the whole object
    container_patch: dict[str, Any] = {}  # and one of each of a pod's containers

    def objection_to(self, whole: Object) -> str:
        missing = [each for each in self.required_labels if each not in labels_of(whole)]
        return f"missing required labels: {', '.join(missing)}" if missing else ""

    def rewritten(self, whole: Object) -> Object:
        if self.container_patch and whole["kind"] == "Pod":
            containers = [merged(each, self.container_patch) for each in whole["spec"]["containers"]]
            whole = with_spec(whole, containers=containers)
        rewritten: Object = merged(whole, self.patch) if self.patch else whole
        return rewritten


class PolicyServer(NamedTuple):
    certificate: Certificate
    policies: Mapping[str, Policy]


def load_policies(files: Mapping[str, str]) -> PolicyServer:
    pair = (files.get(f"{CERTIFICATES}/{name}", "") for name in ("tls.crt", "tls.key"))
    if not (certificate := served_from(*pair)):
        raise BadPolicies(f"tls: failed to load a matching certificate and key from {CERTIFICATES}")
    own = {
        path.removeprefix(f"{POLICIES}/"): text
        for path, text in files.items()
        if path.startswith(f"{POLICIES}/")
    }
    return PolicyServer(
        certificate, {name.removesuffix(".yaml"): _policy(name, text) for name, text in own.items()}
    )


@lru_cache(maxsize=64)
def _policy(name: str, text: str) -> Policy:
    try:
        return Policy.model_validate(read_document(text))
    except ApiError as error:
        raise BadPolicies(f"{POLICIES}/{name}: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise BadPolicies(f"{POLICIES}/{name}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
