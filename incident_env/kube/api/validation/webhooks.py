"""The configurations of admission webhooks."""

from urllib.parse import urlsplit

from incident_env.kube.api.objects import Object
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes, members
from incident_env.kube.api.validation.metadata import check_selector

_CHOICES = {
    "failurePolicy": ("Fail", "Ignore"),
    "matchPolicy": ("Equivalent", "Exact"),
    "sideEffects": ("None", "NoneOnDryRun"),
    "reinvocationPolicy": ("IfNeeded", "Never"),
}
_URL_FORM = "; desired format: https://host[/path]"


def check_webhooks(causes: Causes, whole: Object, old: Object | None) -> None:
    seen: set[str] = set()
    for hook, path in members(whole, "webhooks", ""):
        causes.needed_form(f"{path}.name", hook["name"], names.subdomain)
        if hook["name"]:
            causes.unique(f"{path}.name", hook["name"], seen)
            if hook["name"].count(".") < 2 and not names.subdomain(hook["name"]):
                causes.invalid(
                    f"{path}.name",
                    hook["name"],
                    "should be a domain with at least three segments separated by dots",
                )
        for rule, at in members(hook, "rules", path):
            _check_rule(causes, rule, at)
        _check_settings(causes, hook, path)
        _check_client(causes, hook["clientConfig"], f"{path}.clientConfig")
        _check_versions(causes, hook, path)
        for condition, at in members(hook, "matchConditions", path):
            causes.present(condition, at, "expression", "name")


def _check_settings(causes: Causes, hook: Object, path: str) -> None:
    for field, choices in _CHOICES.items():
        causes.optional_choice(hook, field, path, choices)
    if "sideEffects" not in hook:
        causes.required(f"{path}.sideEffects", "must specify one of None, NoneOnDryRun")
    if not 1 <= hook["timeoutSeconds"] <= 30:
        causes.invalid(
            f"{path}.timeoutSeconds",
            hook["timeoutSeconds"],
            "the timeout value must be between 1 and 30 seconds",
        )
    for field in ("namespaceSelector", "objectSelector"):
        check_selector(causes, hook[field], f"{path}.{field}")


def _check_versions(causes: Causes, hook: Object, path: str) -> None:
    versions, seen = hook["admissionReviewVersions"], set()
    for version, at in members(hook, "admissionReviewVersions", path):
        if version in seen:
            causes.invalid(at, version, "duplicate version")
        seen.add(version)
        causes.form(at, version, names.service_name)
    if not versions:
        causes.required(f"{path}.admissionReviewVersions", "must specify one of v1, v1beta1")
    elif not seen & {"v1", "v1beta1"}:
        causes.invalid(
            f"{path}.admissionReviewVersions", versions, "must include at least one of v1, v1beta1"
        )


def _check_rule(causes: Causes, rule: Object, path: str) -> None:
    causes.present(rule, path, "operations", "apiGroups", "apiVersions", "resources")
    for field, what in (
        ("operations", "operations"),
        ("apiGroups", "API groups"),
        ("apiVersions", "API versions"),
    ):
        if "*" in rule.get(field, ()) and len(rule[field]) > 1:
            causes.invalid(
                f"{path}.{field}", rule[field], f"if '*' is present, must not specify other {what}"
            )
    for operation, at in members(rule, "operations", path):
        causes.choice(at, operation, ("*", "CONNECT", "CREATE", "DELETE", "UPDATE"))
    for field in ("apiVersions", "resources"):
        for word, at in members(rule, field, path):
            if not word:
                causes.required(at)
    causes.optional_choice(rule, "scope", path, ("*", "Cluster", "Namespaced"))


def _check_client(causes: Causes, config: Object, path: str) -> None:
    if ("url" in config) == ("service" in config):
        causes.required(path, "exactly one of url or service is required")
    elif "url" in config:
        _check_url(causes, config["url"], f"{path}.url")
    else:
        service = config["service"]
        causes.present(service, f"{path}.service", "name", "namespace")
        if not 1 <= service["port"] <= 65535:
            causes.invalid(
                f"{path}.service.port",
                service["port"],
                "port is not valid: must be between 1 and 65535, inclusive",
            )
        if service.get("path", "") not in ("", "/"):
            causes.form(f"{path}.service.path", service["path"], _url_path)


def _url_path(text: str) -> list[str]:
    complaints = [] if text.startswith("/") else ["must start with a '/'"]
    for index, segment in enumerate(text[1:].removesuffix("/").split("/")):
        if not segment:
            return [*complaints, f"segment[{index}] may not be empty"]
        if faults := names.subdomain(segment):
            return [*complaints, *(f"segment[{index}]: {fault}" for fault in faults)]
    return complaints


def _check_url(causes: Causes, text: str, path: str) -> None:
    try:
        url = urlsplit(text)
        _ = url.port  # Reading it checks it.
    except ValueError as error:
        causes.required(path, f"url must be a valid URL: {error}{_URL_FORM}")
        return
    if url.scheme != "https":
        causes.invalid(path, url.scheme, f"'https' is the only allowed URL scheme{_URL_FORM}")
    if not url.hostname:
        causes.invalid(path, "", f"host must be specified{_URL_FORM}")
    for part, what in (
        (url.username, "user information is"),
        (url.fragment, "fragments are"),
        (url.query, "query parameters are"),
    ):
        if part:
            causes.invalid(path, part, f"{what} not permitted in the URL")
