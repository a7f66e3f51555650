"""A fault of the raw tasks: what was done to a cluster, which object is to blame, and what mends it."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from incident_env.catalog.fields import Entry, Folded, Kind, Label, Misplaced, Name, Part, Range, require
from incident_env.catalog.flaws import variants_of
from incident_env.catalog.hardness import OfACause
from incident_env.catalog.mechanism import Levers, Prose

# `<port>`, `<port+1>` or `<millicores*share>`
PLACEHOLDER = re.compile(r"<([a-z_]+)(?:([*+])([a-z_]+|[0-9]+(?:\.[0-9]+)?))?>")

# These are about the target. With `peer_` before them, they are about its peer.
OF_A_SERVICE = (
    "service", "namespace", "workload", "container", "settings", "replicas", "port", "cluster_ip",
    "image", "repository", "next_image", "entrypoint", "live_path", "ready_path", "start_s", "flag",
    "millicores", "requested_millicores", "used_millicores",
    "memory_mb", "requested_memory_mb", "used_memory_mb",
    "pod", "node", "node_address", "zone", "other_node", "other_zone", "empty_node", "claim", "volume",
    "secret", "user", "password", "threads", "manifest", "service_manifest", "settings_manifest",
    "alike", "clients", "service_name", "service_port", "selected", "job", "one_zone",
)  # fmt: skip
OF_A_CALL = (
    "address_variable", "address", "timeout_variable", "timeout_ms", "usual_ms",
    "retries_variable", "retries", "password_variable", "tls_variable",
)  # fmt: skip
OF_THE_SITE = (
    "selector", "flags", "pull_secret", "registry", "registry_user", "registry_password",
    "control_plane", "nodes", "node_millicores", "node_memory_mb",
    "port_variable", "pool_variable", "threads_variable", "corefile",
    "ingress", "host", "path", "tls_secret", "gateway", "gateway_port", "policy_authority", "other_authority",
    "expired_certificate", "expired_key", "pods_in_use", "millicores_in_use", "memory_mb_in_use",
    "expiring_certificate", "expiring_key", "good_image",
    "job_label", "status_label", "histogram",
)  # fmt: skip
FACTS = (*OF_A_SERVICE, *(f"peer_{each}" for each in OF_A_SERVICE), *OF_A_CALL, *OF_THE_SITE)

_USERS_HARM = "sum(avg_over_time((slo_error_ratio + slo_slow_ratio)[4m:15s]))"

Group = Literal[
    "scheduling", "admission", "start-up", "probes", "replicas", "routing", "dns", "network", "storage",
    "access", "config", "code", "data", "resources", "metastable", "node", "control plane",
]  # fmt: skip
Whose = Annotated[Literal["service", "peer", "all"], Folded]
Text = Annotated[str, Field(max_length=20_000)]
Patch = dict[str, Any]


class Sort(Part):
    """Which services will do."""

    kinds: list[Kind] = ["service", "gateway"]
    runtimes: list[Name] = []
    replicas: tuple[int, int] = (1, 1000)  # the fewest and the most


class Target(Sort):
    """Where a fault can land. It may involve a peer, which the target calls or is called by."""

    calls: Sort | None = None
    called_by: Sort | None = None
    needed: bool = True  # whether users depend on it, and on its peer

    @model_validator(mode="after")
    def _has_one_peer(self) -> Self:
        if self.calls and self.called_by:
            raise Misplaced("a target has one peer: give `calls` or `called_by`", "called_by")
        return self


class Behaviour(Part):
    """What a program does to the physics, always or under one value of one setting."""

    levers: Levers = {}
    at: Annotated[Literal["pod", "service", "peer", "users", "node"], Folded] = "pod"  # what feels it
    setting: Text = ""
    value: Text = "on"
    zone: Text = ""  # It holds only in the pods there.
    ramp_s: Range = (0.0, 0.0)
    after_s: Range = (0.0, 0.0)  # for which each new process is spared, while its memory fills
    first_s: Range = (0.0, 0.0)  # It holds only for this long in each new process.
    period_s: Range = (0.0, 0.0)  # above 0 if it comes in spells
    lasts_s: Range = (0.0, 0.0)  # each of those
    unready: bool = False
    says: Text = ""


class Build(Behaviour):
    """A new image. With no name it is the next release of a service, and is rolled out."""

    image: Text = ""
    description: list[Label] = []
    like: Text = ""  # an image whose program it has. With none, it is a server that has no part in the system
    exits: Text = ""
    sticky: bool = False
    migrates: bool = False  # Earlier releases then destroy the data in the service's database.


class Passing(Part):
    """Trouble in a service that ends by itself."""

    levers: Levers
    lasts_s: Range


class Process(Part):
    command: Text
    cores: Range = (0.0, 0.0)
    memory_mb: Range = (0.0, 0.0)
    levers: Levers = {}


class Inside(Part):
    """What is done by hand inside a pod."""

    process: Process | None = None
    delay_s: Range = (0.0, 0.0)
    loss: Range = (0.0, 0.0)
    drops: list[Text] = []


class OnNode(Inside):
    name: Text = "<node>"
    stop: list[
        Annotated[
            Literal["kubelet", "containerd", "chronyd", "kube-scheduler", "kube-controller-manager"], Folded
        ]
    ] = []
    power_off: bool = False
    clock_offset_s: Range = (0.0, 0.0)
    large_files: dict[Text, Range] = {}  # each with its share of the disk
    least_free_disk: Range | None = None  # the share at which its kubelet evicts pods


class StoreSession(Part):
    user: Text
    client: Text
    statement: Text
    levers: Levers = {}


class InStore(Part):
    password: Text | None = None  # of the account that its clients use
    may_log_in: bool | None = None
    privileged: bool | None = None
    drop_account: bool = False
    settings: dict[Annotated[Literal["read_only", "max_connections", "require_tls"], Folded], Any] = {}
    session: StoreSession | None = None


class Step(Part):
    """One thing that is done. `of` says to which service, where it is done to one."""

    create: Patch | None = None
    patch: Text | None = None
    to: Patch | list[Patch] | None = None  # a strategic patch, or the operations of a JSON patch
    delete: Text | None = None
    workload: Patch | None = None  # These three patch a service's workload, and go out as one change.
    pod: Patch | None = None
    container: Patch | None = None
    settings: dict[Text, Any] | None = None
    build: Build | None = None
    behaviour: Behaviour | None = None
    store: InStore | None = None
    poison: Levers | None = None
    passing: Passing | None = None
    inside: Inside | None = None
    node: OnNode | None = None
    pods: Annotated[Literal["delete", "delete one", "restart"] | None, Folded] = None
    wait_s: Annotated[float, Field(gt=0, le=900)] | None = None
    of: Whose = "service"
    redeploy: bool = False  # The workload is scaled to nothing first, so that no old pod goes on serving.
    long_ago: bool = False  # It was done hours or days before.
    unread: bool = False  # The running pods have not read it, and the next ones will.

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        given = self.model_fields_set - {"to", "of", "redeploy", "long_ago", "unread"}
        if len({"pod" if each in ("workload", "container") else each for each in given}) != 1:
            raise Misplaced("a step does one thing, such as `patch`, `create`, `settings` or `container`")
        if (self.patch is None) != (self.to is None):
            raise Misplaced(
                "`patch` names an object, and `to` gives the patch", "patch" if self.patch else "to"
            )
        return self

    @property
    def is_release(self) -> bool:
        return self.build is not None and not self.build.image


class Blame(Part):
    """An answer that counts."""

    object: Text = ""  # With none, it is the workload of the service that `of` names.
    field: Text | list[Text] = []  # Any of them is right. With none, the object is enough.
    setting: Text = ""  # in place of both: wherever the service keeps that setting
    of: Whose = "service"


class Symptom(Part):
    """What shows that the fault is there."""

    run: Text  # a shell command
    shows: Text  # a regular expression that its output holds


class Traits(Part):
    """What the generator of hard incidents needs to know of a variant."""

    hardness: list[Annotated[OfACause, Folded]] = []  # the kinds that it has of itself
    waits_for: list[Annotated[Literal["peak", "restart"], Folded]] = []  # if it is made long before
    rises: Text = _USERS_HARM  # a PromQL expression with one value, which it drives up
    lull_s: Annotated[float, Field(ge=0, le=1200)] = 0.0  # the longest for which it may not show
    evidence: list[Symptom] = []  # beside its symptom
    excused: list[Text] = []  # objects that it leaves in a bad state, which cost nothing to name


class Variant(Traits):
    target: Target | None = None  # in place of the file's
    held_out: bool = False  # Only the test split shows it.
    draw: dict[Annotated[str, Field(pattern="^[a-z_]+$")], Annotated[list[Any], Field(min_length=1)]] = {}
    steps: Annotated[list[Step], Field(min_length=1, max_length=30)]
    causes: list[Blame] = []  # The first is the one that a result gives.
    symptom: Symptom | None = None
    repairs: list[Text] = []  # Each is a shell command. The first is rehearsed.
    relapse: Text = ""  # a shell command that takes the first repair back
    restart_repairs: bool = False  # whether replacing the pods is itself a true repair

    @property
    def needs_new_pods(self) -> bool:
        """Whether it shows only while some are."""
        return any(any(each.first_s) for step in self.steps for each in (step.behaviour, step.build) if each)


class Flaw(Traits):
    """A behaviour of a service's own program, and the changes that can bring it in."""

    behaviour: Behaviour
    releases: list[Label] = []  # what the description of one may say
    settings: dict[Annotated[str, Field(pattern=r"^[A-Z]\w*$")], tuple[Label, Label]] = {}  # right and wrong
    flags: list[Name] = []
    held_out: list[Name] = []  # of its variants

    def variants(self) -> Iterator[tuple[str, Variant]]:
        levers = {lever.name: size for lever, size in self.behaviour.levers.items()}
        behaviour = self.behaviour.model_dump(exclude_unset=True) | {"levers": levers}
        for name, own in variants_of(behaviour, self.releases, self.settings, self.flags):
            variant = Variant.model_validate(own)
            is_pair, is_setting = "pair" in variant.hardness, any(step.settings for step in variant.steps)
            waits_for = [] if is_pair else [*self.waits_for, *["restart"] * is_setting]
            traits = {
                "hardness": variant.hardness + self.hardness,
                "waits_for": waits_for,
                "rises": self.rises,
                "lull_s": self.lull_s,
                "evidence": self.evidence + variant.evidence,
                "excused": self.excused,
                "held_out": name.removesuffix("_honoured") in self.held_out,
            }
            yield name, variant.model_copy(update=traits)


class ClusterFault(Entry):
    summary: Prose
    group: Annotated[Group | None, Folded] = None
    harmless: bool = False  # It is one of the innocent changes among which a fault is made.
    target: Target = Target()
    flaw: Flaw | None = None
    variants: dict[Name, Variant] = {}
    rivals: list[Name] = []  # faults whose changes, with no effect, would fit its first evidence

    def model_post_init(self, context: object) -> None:
        self.variants.update(self.flaw.variants() if self.flaw else ())

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.variants:
            raise Misplaced("a fault needs `variants`, or a `flaw` with releases, settings or flags")
        for name, variant in self.variants.items():
            if not self.harmless and not (variant.causes and variant.repairs):
                raise Misplaced(
                    "a fault needs `causes` and `repairs`, unless it is `harmless`", "variants", name
                )
            target = variant.target or self.target
            known = [
                each
                for each in FACTS
                if target.calls or target.called_by or not (each.startswith("peer_") or each in OF_A_CALL)
            ]
            for where, text in _texts(variant.model_dump(exclude_defaults=True), ("variants", name)):
                for match in PLACEHOLDER.finditer(text):
                    for word in filter(str.isidentifier, (match[1], match[3] or "")):
                        require("placeholder", word, [*known, *variant.draw], *where)
        return self


def _texts(part: Any, where: tuple[str | int, ...]) -> Iterator[tuple[tuple[str | int, ...], str]]:
    if isinstance(part, str):
        yield where, part
    elif isinstance(part, dict):
        for key, value in part.items():
            yield from _texts(key, where)
            yield from _texts(value, (*where, key))
    elif isinstance(part, list):
        for index, value in enumerate(part):
            yield from _texts(value, (*where, index))
