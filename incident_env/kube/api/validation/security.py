"""The security contexts of pods and containers."""

import re

from incident_env.kube.api.objects import Object
from incident_env.kube.api.validation.causes import Causes, members

_MAX_ID = 2**31 - 1
_SYSCTL = r"([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?"
_PROFILE_TYPES = ("Localhost", "RuntimeDefault", "Unconfined")


def check_container_security(causes: Causes, context: Object, path: str) -> None:
    _check_shared(causes, context, path)
    causes.optional_choice(context, "procMount", path, ("Default", "Unmasked"))
    if context.get("allowPrivilegeEscalation") is False:
        if context.get("privileged"):
            causes.invalid(
                path, context, "cannot set `allowPrivilegeEscalation` to false and `privileged` to true"
            )
        if "CAP_SYS_ADMIN" in context.get("capabilities", {}).get("add", ()):
            causes.invalid(
                path,
                context,
                "cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN",
            )


def check_pod_security(causes: Causes, context: Object, path: str) -> None:
    _check_shared(causes, context, path)
    for group, at in members(context, "supplementalGroups", path):
        causes.between(at, group, 0, _MAX_ID)
    seen: set[str] = set()
    for sysctl, at in members(context, "sysctls", path):
        if not (name := sysctl["name"]):
            causes.required(f"{at}.name")
        elif len(name) > 253 or not re.fullmatch(_SYSCTL, name):
            causes.invalid(
                f"{at}.name", name, f"must have at most 253 characters and match regex ^{_SYSCTL}$"
            )
        else:
            causes.unique(f"{at}.name", name, seen)
    causes.optional_choice(context, "fsGroupChangePolicy", path, ("Always", "OnRootMismatch"))
    causes.optional_choice(context, "seLinuxChangePolicy", path, ("Recursive",))
    causes.optional_choice(context, "supplementalGroupsPolicy", path, ("Merge", "Strict"))


def _check_shared(causes: Causes, context: Object, path: str) -> None:
    for field in ("fsGroup", "runAsUser", "runAsGroup"):
        if field in context:
            causes.between(f"{path}.{field}", context[field], 0, _MAX_ID)
    for field, name in (("seccompProfile", "seccomp"), ("appArmorProfile", "AppArmor")):
        if field in context:
            _check_profile(causes, context[field], f"{path}.{field}", name)


def _check_profile(causes: Causes, profile: Object, path: str, name: str) -> None:
    if profile["type"]:
        causes.choice(f"{path}.type", profile["type"], _PROFILE_TYPES)
    else:
        causes.required(f"{path}.type", f"type is required when {path.rpartition('.')[2]} is set")
    if profile["type"] == "Localhost" and "localhostProfile" not in profile:
        causes.required(f"{path}.localhostProfile", f"must be set when {name} type is Localhost")
    elif profile["type"] != "Localhost" and "localhostProfile" in profile:
        causes.invalid(f"{path}.localhostProfile", profile, f"can only be set when {name} type is Localhost")
