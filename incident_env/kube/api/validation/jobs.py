"""Jobs and CronJobs."""

from functools import cache
from zoneinfo import available_timezones

from incident_env.kube.api.objects import Object, dig, labels_of
from incident_env.kube.api.schedules import cron_expression
from incident_env.kube.api.selectors import selects
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes, members
from incident_env.kube.api.validation.metadata import check_selector
from incident_env.kube.api.validation.pods import check_template

_COUNTS = (
    "parallelism",
    "completions",
    "activeDeadlineSeconds",
    "backoffLimit",
    "ttlSecondsAfterFinished",
    "backoffLimitPerIndex",
    "maxFailedIndexes",
)
_FIXED = (
    "selector",
    "completionMode",
    "podFailurePolicy",
    "backoffLimitPerIndex",
    "managedBy",
    "successPolicy",
)
_time_zones = cache(available_timezones)


def check_job(causes: Causes, job: Object, old: Object | None) -> None:
    spec = job["spec"]
    _check_spec(causes, spec, "spec")
    selector, labels = spec.get("selector"), labels_of(spec["template"])
    if selector is None:
        causes.required("spec.selector")
    if check_selector(causes, selector, "spec.selector") and not selects(selector, labels):
        causes.invalid(
            "spec.template.metadata.labels", labels or None, "`selector` does not match template `labels`"
        )
    if old:
        _check_update(causes, spec, old)
    if selector is not None and not spec["manualSelector"] and "uid" in job["metadata"]:
        _check_generated(causes, job)


def _check_generated(causes: Causes, job: Object) -> None:
    generated = {"job-name": job["metadata"].get("name", ""), "controller-uid": job["metadata"]["uid"]}
    generated |= {f"batch.kubernetes.io/{key}": value for key, value in generated.items()}
    labels, selector = labels_of(job["spec"]["template"]), job["spec"]["selector"]
    for key, value in generated.items():
        if key not in labels:
            causes.required(f"spec.template.metadata.labels[{key}]", f"must be '{value}'")
        elif labels[key] != value:
            causes.invalid(f"spec.template.metadata.labels[{key}]", labels, f"must be '{value}'")
    if check_selector(Causes(), selector, "") and not selects(selector, generated):
        causes.invalid("spec.selector", selector, "`selector` not auto-generated")


def _check_spec(causes: Causes, spec: Object, path: str) -> None:
    causes.non_negative(spec, path, *_COUNTS)
    causes.optional_choice(spec, "completionMode", path, ("NonIndexed", "Indexed"))
    causes.optional_form(spec, "managedBy", path, names.domain_path)
    _check_indexing(causes, spec, path)
    has_policy = "podFailurePolicy" in spec
    for rule, at in members(spec.get("podFailurePolicy", {}), "rules", f"{path}.podFailurePolicy"):
        _check_failure_rule(causes, rule, at, spec)
    causes.optional_choice(
        spec, "podReplacementPolicy", path, ("Failed",) if has_policy else ("Failed", "TerminatingOrFailed")
    )
    check_template(causes, spec["template"], f"{path}.template")
    restart, at = spec["template"]["spec"]["restartPolicy"], f"{path}.template.spec.restartPolicy"
    if restart == "Always":
        causes.required(at, 'valid values: "OnFailure", "Never"')
    elif restart == "OnFailure" and has_policy:
        causes.invalid(at, restart, 'only "Never" is supported when podFailurePolicy is specified')
    else:
        causes.choice(at, restart, ("OnFailure", "Never"))


def _check_indexing(causes: Causes, spec: Object, path: str) -> None:
    if "maxFailedIndexes" in spec and "backoffLimitPerIndex" not in spec:
        causes.required(f"{path}.backoffLimitPerIndex", "when maxFailedIndexes is specified")
    if spec.get("completionMode") != "Indexed":
        for field in ("backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"):
            if field in spec:
                causes.invalid(f"{path}.{field}", spec[field], "requires indexed completion mode")
    elif "completions" not in spec:
        causes.required(f"{path}.completions", "when completion mode is Indexed")
    elif "maxFailedIndexes" in spec and spec["maxFailedIndexes"] > spec["completions"]:
        causes.invalid(
            f"{path}.maxFailedIndexes", spec["maxFailedIndexes"], "must be less than or equal to completions"
        )
    if spec.get("completionMode") == "Indexed" and spec.get("parallelism", 0) > 100_000:
        detail = "must be less than or equal to 100000 when completion mode is Indexed"
        causes.invalid(f"{path}.parallelism", spec["parallelism"], detail)


def _check_failure_rule(causes: Causes, rule: Object, path: str, spec: Object) -> None:
    _check_word(causes, f"{path}.action", rule["action"], ("Count", "FailIndex", "FailJob", "Ignore"))
    if rule["action"] == "FailIndex" and "backoffLimitPerIndex" not in spec:
        causes.invalid(f"{path}.action", "FailIndex", "requires the backoffLimitPerIndex to be set")
    if "onExitCodes" in rule:
        _check_exit_codes(causes, rule["onExitCodes"], f"{path}.onExitCodes", spec["template"]["spec"])
    for pattern, at in members(rule, "onPodConditions", path):
        causes.form(f"{at}.type", pattern["type"], names.qualified)
        causes.choice(f"{at}.status", pattern["status"], ("False", "True", "Unknown"))
    if "onExitCodes" in rule and "onPodConditions" in rule:
        causes.invalid(path, ..., "specifying both OnExitCodes and OnPodConditions is not supported")
    elif "onExitCodes" not in rule and "onPodConditions" not in rule:
        causes.invalid(path, ..., "specifying one of OnExitCodes and OnPodConditions is required")


def _check_word(causes: Causes, path: str, word: str, choices: tuple[str, ...]) -> None:
    if word:
        causes.choice(path, word, choices)
    else:
        causes.required(path, "valid values: [{}]".format(" ".join(f'"{choice}"' for choice in choices)))


def _check_exit_codes(causes: Causes, codes: Object, path: str, pod: Object) -> None:
    _check_word(causes, f"{path}.operator", codes["operator"], ("In", "NotIn"))
    containers = (each["name"] for each in pod["containers"] + pod.get("initContainers", []))
    if "containerName" in codes and codes["containerName"] not in containers:
        detail = "must be one of the container or initContainer names in the pod template"
        causes.invalid(f"{path}.containerName", codes["containerName"], detail)
    if not codes["values"]:
        causes.invalid(f"{path}.values", None, "at least one value is required")
    seen: set[int] = set()
    for code, at in members(codes, "values", path):
        if code == 0 and codes["operator"] == "In":
            causes.invalid(at, code, "must not be 0 for the In operator")
        causes.unique(at, code, seen)
    if codes["values"] != sorted(codes["values"]):
        causes.invalid(f"{path}.values", codes["values"], "must be ordered")


def _check_update(causes: Causes, spec: Object, old: Object) -> None:
    before = old["spec"]
    if spec["completionMode"] != "Indexed":
        causes.immutable(spec, before, "spec", "completions")
    elif spec.get("completions") not in (None, before.get("completions"), spec["parallelism"]):
        causes.invalid(
            "spec.completions", spec["completions"], "can only be modified in tandem with spec.parallelism"
        )
    causes.immutable(spec, before, "spec", *_FIXED)
    may_move = before["suspend"] and not dig(old, "status", "startTime")
    if not may_move or _without_placement(spec["template"]) != _without_placement(before["template"]):
        causes.immutable(spec, before, "spec", "template")


def _without_placement(template: Object) -> Object:
    """What stays fixed even while a Job is suspended and has never started."""
    spec: Object = template["spec"]
    affinity = spec.get("affinity", {}) | {"nodeAffinity": None}
    metadata = template["metadata"] | {"labels": None, "annotations": None}
    movable = dict.fromkeys(("nodeSelector", "tolerations", "schedulingGates"))
    return spec | movable | {"affinity": affinity, "metadata": metadata}


def check_cron_job(causes: Causes, whole: Object, old: Object | None) -> None:
    spec, path = whole["spec"], "spec.jobTemplate.spec"
    _check_schedule(causes, spec)
    causes.non_negative(
        spec, "spec", "startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"
    )
    causes.choice("spec.concurrencyPolicy", spec["concurrencyPolicy"], ("Allow", "Forbid", "Replace"))
    job = spec["jobTemplate"]["spec"]
    if old is None or job is not old["spec"]["jobTemplate"]["spec"]:
        _check_spec(causes, job, path)
    if "selector" in job:
        causes.invalid(f"{path}.selector", job["selector"], "`selector` will be auto-generated")
    if job.get("manualSelector"):
        causes.choice(f"{path}.manualSelector", True, ("nil", "false"))
    if len(name := whole["metadata"].get("name", "")) > 52:
        causes.invalid("metadata.name", name, "must be no more than 52 characters")


def _check_schedule(causes: Causes, spec: Object) -> None:
    if not (schedule := spec["schedule"]):
        causes.required("spec.schedule")
    elif "TZ" in schedule:
        causes.invalid(
            "spec.schedule", schedule, "cannot use TZ or CRON_TZ in schedule, use timeZone field instead"
        )
    else:
        try:
            cron_expression(schedule)
        except ValueError as error:
            causes.invalid("spec.schedule", schedule, str(error))
    if (zone := spec.get("timeZone")) == "":
        causes.invalid("spec.timeZone", zone, "timeZone must be nil or non-empty string")
    elif zone is not None and (zone not in _time_zones() or zone == "localtime"):
        causes.invalid("spec.timeZone", zone, f"unknown time zone {zone}")
