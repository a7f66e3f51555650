"""Every type of action, declared once. The briefing, the manual, the tools and the array form follow this."""

from typing import Literal, NamedTuple

from incident_env.catalog.vocabulary import Look, Spec

ALL = "all"  # as the target of a look at every service
SHELL = "shell"


class ActionType(NamedTuple):
    role: Literal["look", "remedy", "pause", "declaration", "command"]
    summary: str
    kinds: tuple[str, ...] = ()  # of service that it applies to, if not to any
    surveys: bool = False  # whether its target may be ALL
    aspect: Look | Spec | None = None  # the look that it takes, or the field that it changes
    value: float | None = None  # that it sets, in place of the field's next value
    # What a remedy reports, from the keys of its outcome. It never says whether it was the right one.
    done: str = ""
    idle: str = ""  # in place of `done`, if it replaced no pod


def _look(look: Look, summary: str, *kinds: str, surveys: bool = False) -> ActionType:
    return ActionType("look", summary, kinds, surveys, look)


def _remedy(
    field: Spec, summary: str, done: str, *kinds: str, idle: str = "", value: float | None = None
) -> ActionType:
    return ActionType("remedy", summary, kinds, False, field, value, done, idle)


_SHEDDING = "{service} now refuses {shed_pct}% of its requests."

ACTION_TYPES = {
    "check_health": _look(Look.HEALTH, "status, pods, restarts and latest release of a service"),
    "check_metrics": _look(Look.METRICS, "traffic, errors, latency and resources, beside their usual values"),
    "read_logs": _look(Look.LOGS, "a sample of a service's latest log lines"),
    "read_traces": _look(
        Look.TRACES, "a few requests through a service, span by span, failed and slow ones first"
    ),
    "list_changes": _look(
        Look.CHANGES,
        f"the latest release and config change of a service, or the last day's of '{ALL}'",
        surveys=True,
    ),
    "list_clients": _look(Look.CLIENTS, "who uses a service and how, beside the usual values"),
    "check_lag": _look(
        Look.LAG, f"how far behind a queue is, or those that a service feeds, or '{ALL}'", surveys=True
    ),
    "inspect_partitions": _look(Look.PARTITIONS, "a broker's topics, partitions and replicas", "broker"),
    "describe_group": _look(Look.GROUP, "a consumer group's state and members", "consumer"),
    "read_dead_letters": _look(Look.DEAD_LETTERS, "the messages that a consumer has given up on", "consumer"),
    "list_schemas": _look(Look.SCHEMAS, "a registry's schemas, and who wrote them when", "registry"),
    "list_runs": _look(Look.RUNS, "a pipeline's latest runs, and the step at which each ended", "pipeline"),
    "read_audit_log": _look(
        Look.AUDIT,
        f"the latest events of a part of the CI/CD system, or the last day's of '{ALL}'",
        surveys=True,
    ),
    "run_db_query": _look(
        Look.QUERY, "sessions, locks and statements inside a database or a cache", "database", "cache"
    ),
    "restart_service": _remedy(
        Spec.PROCESS, "replace a service's pods with fresh ones", "Restarted {service}: {pods} replaced."
    ),
    "rollback_deployment": _remedy(
        Spec.REVISION,
        "return a service to its previous release",
        "Rolled {service} back to {version}: {pods} replaced.",
        idle="{service} has no earlier release to return to, and stays on {version}.",
    ),
    "revert_config": _remedy(
        Spec.CONFIG,
        "return a service to its previous configuration",
        "Reverted the configuration of {service}: {pods} replaced.",
        idle="{service} has no earlier configuration to return to.",
    ),
    "failover": _remedy(
        Spec.NODE,
        "move a service's pods to another node",
        "Moved {service} to another node: {pods} replaced.",
    ),
    "scale_service": _remedy(
        Spec.REPLICAS,
        "double a service's pods, or set their number with 'replicas'",
        "Set the replicas of {service} to {replicas}, of a quota of {quota}.",
    ),
    "shed_load": _remedy(Spec.SHED, "refuse half of the requests that a service still lets in", _SHEDDING),
    "restore_load": _remedy(Spec.SHED, "stop shedding a service's load", _SHEDDING, value=0.0),
    "rotate_secret": _remedy(
        Spec.CREDENTIAL,
        "issue a service new credentials and certificates",
        "Issued {service} new credentials.",
    ),
    "kill_queries": _remedy(
        Spec.QUERIES,
        "end a database's open transactions",
        "Ended the open transactions of {service}.",
        "database",
    ),
    "expand_disk": _remedy(
        Spec.DISK, "double a database's disk", "Doubled the disk of {service}.", "database"
    ),
    "skip_offset": _remedy(
        Spec.OFFSET,
        "move a consumer past the message at the head of its queue",
        "Moved {service} past one message.",
        "consumer",
    ),
    "evict_member": _remedy(
        Spec.MEMBERS,
        "remove a consumer group's idle members",
        "Removed any idle members of {service}.",
        "consumer",
    ),
    "revert_schema": _remedy(
        Spec.SCHEMA,
        "make a producer write with its previous schema",
        "{service} writes with its previous schema.",
    ),
    "rollback_workflow": _remedy(
        Spec.REVISION,
        "return a pipeline to its previous workflow",
        "Returned {service} to the workflow of {version}, which its next runs will use.",
        "pipeline",
        idle="{service} has no earlier workflow to return to, and keeps that of {version}.",
    ),
    "pin_action": _remedy(
        Spec.PIN,
        "pin a third-party action to its last reviewed commit",
        "Pinned {service} to its last reviewed commit.",
        "action",
    ),
    "isolate_runner": _remedy(
        Spec.HOSTS,
        "take a pool's newest hosts out of service",
        "Replaced the newest hosts of {service}.",
        "runner",
    ),
    "clear_cache": _remedy(Spec.CONTENTS, "empty a cache", "Emptied {service}.", "cache"),
    "wait": ActionType("pause", "let time pass; it takes no target"),
    "declare_rca": ActionType("declaration", "name the root cause and end the episode"),
    SHELL: ActionType("command", "run a shell command: kubectl, or curl to Prometheus, with pipes"),
}

# The action that takes each kind of look, and the first that changes each field.
LOOKS = {each.aspect: name for name, each in ACTION_TYPES.items() if isinstance(each.aspect, Look)}
REMEDIES: dict[int, str] = {
    each.aspect: name for name, each in reversed(ACTION_TYPES.items()) if isinstance(each.aspect, Spec)
}
