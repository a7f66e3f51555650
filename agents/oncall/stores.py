"""The state inside databases, caches and brokers: logins, settings, sessions and offsets."""

import re
import shlex
from collections.abc import Iterator

from .dialects import BY_PORT, Dialect
from .hypothesis import Hypothesis, restart, together
from .scene import Scene, Workload
from .terminal import Steps, excerpt, run

_DENIED = "denied|rejected|[Aa]uthentication|WRONGPASS|NOAUTH"
_KAFKA_PORT = 9092


def stores(scene: Scene) -> Steps[list[Hypothesis]]:
    suspects = [
        (each, BY_PORT[port])
        for each in scene.likeliest(0.5)
        for _, port in each.ports
        if port in BY_PORT and each.ready
    ]
    for store, dialect in suspects[:3]:
        clients = [scene.workloads[caller] for caller, callee in sorted(scene.calls) if callee == store.name]
        secret = min(
            (name for each in clients for name in each.uses if name.startswith(store.name)),
            key=len,
            default="",
        )
        # The password goes from the Secret to the store in a variable, and is never shown.
        login = "".join(
            f"{name}=$(kubectl -n {store.ns} get secret {secret} -o jsonpath='{{.data.{key}}}' | base64 -d); "
            for name, key in (("user", "username"), ("password", "password"))
            if secret
        )
        text = yield from run(
            f'{login}echo "login $user"; {_statements(store, dialect, *dialect.looks)}',
            f"{scene.symptom(store.name)}, yet its pod is ready. I ask it for its users,"
            " settings and sessions.",
        )
        found = [
            each._replace(repair=login * ("$" in each.repair) + each.repair)
            for each in _findings(scene, store, dialect, text, secret, clients)
        ]
        if found:
            return found
    return []


def _statements(store: Workload, dialect: Dialect, *statements: str, **values: object) -> str:
    commands = []
    for each in statements:
        text = each.format(user="$user", password="$password", database="app", **values)
        if dialect.client != "redis-cli":
            text = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
        commands.append(
            f"kubectl exec {store.ref} -- {dialect.client} " + text.replace("'>$password'", '">$password"')
        )
    return together(*commands)


def _findings(
    scene: Scene, store: Workload, dialect: Dialect, text: str, secret: str, clients: list[Workload]
) -> Iterator[Hypothesis]:
    user = next(iter(re.findall(r"login (\S+)", text)), "")
    said = scene.errors_about(store.name)
    seen = f"Clients of {store.name} log {excerpt(said[0])}." if said else f"{scene.symptom(store.name)}."

    def shown(pattern: str) -> list[re.Match[str]]:
        return list(re.finditer(pattern.format(user=re.escape(user)), text, re.MULTILINE))

    def mended(evidence: str, *statements: str, weight: float = 1.0, **values: object) -> Hypothesis:
        repair = _statements(store, dialect, *statements, **values)
        return Hypothesis(store.target, None, f"{seen} {evidence}", repair, weight=weight)

    if shown(dialect.is_read_only):
        yield mended("The store is read-only.", dialect.allow_writes)
    if shown(dialect.requires_tls) and said:
        yield mended("The store requires TLS, which its clients do not speak.", dialect.allow_plain)
    if sessions := shown(dialect.old_session):
        kills = (mended("", dialect.kill, session=each[1]).repair for each in sessions[:20])
        evidence = f"{seen} A session has been open for long: {excerpt(sessions[0][0])}."
        yield Hypothesis(store.target, None, evidence, together(*kills), weight=0.9)
    if any(re.search(_DENIED, each) for each in said):
        if not shown(dialect.has_user):
            yield mended(
                f"The user {user} cannot log in.", dialect.create_user, dialect.set_password, dialect.grant
            )
        elif not shown(dialect.has_rights):
            yield mended(f"The user {user} has lost its rights.", dialect.grant)
        elif secret:
            yield _password(scene, store, secret, clients, mended("", dialect.set_password))
    elif limit := shown(dialect.limit):
        is_full = re.search(
            "oo many|max number of clients|slots", " ".join([*said, *scene.errors(store.name)])
        )
        if is_full or int(limit[0][1]) < 50:
            raised = max(4 * int(limit[0][1]), 500)
            yield mended(
                f"It takes only {limit[0][1]} connections.", dialect.set_limit, limit=raised, weight=0.95
            )


def _password(
    scene: Scene, store: Workload, secret: str, clients: list[Workload], found: Hypothesis
) -> Hypothesis:
    """The two sides disagree, and the one that changed is to blame. Both end with the Secret's value."""
    if not scene.is_recent(scene.one("Secret", secret)):
        return found._replace(
            evidence=f"{found.evidence}The user exists, and its password is no longer the Secret's."
        )
    # The shell has dropped any newline from the end of the value.
    data = shlex.quote('{"stringData":{"password":"') + "$password" + shlex.quote('"}}')
    rewrite = f"kubectl -n {store.ns} patch secret {secret} -p {data}"
    return Hypothesis(
        f"{store.ns}/secret/{secret}",
        "data.password",
        f"{found.evidence}The user exists, and the Secret {secret} was edited lately.",
        together(rewrite, found.repair, restart(clients)),
    )


def stuck_consumers(scene: Scene) -> Iterator[Hypothesis]:
    brokers = [each for each in scene.serving if any(port == _KAFKA_PORT for _, port in each.ports)]
    for lag in scene.every("Lag"):
        name = scene.owner_of(lag["instance"].split(":")[0])
        said = [each for each in scene.errors(name) if re.search("offset|same message|deserial", each)]
        if name and brokers:
            skip = (
                "kafka-consumer-groups.sh --bootstrap-server localhost:9092"
                f" --group {name} --all-topics --reset-offsets --shift-by 1 --execute 2>/dev/null"
            )
            seen = f"it logs {excerpt(said[0])}" if said else "nothing else explains it"
            yield Hypothesis(
                scene.workloads[name].target,
                None,
                f"The queue of {name} is late, and {seen}. One message that it cannot read would"
                " block the rest.",
                together(*(f"kubectl exec {each.ref} -- {skip}" for each in brokers)),
                weight=0.9 if said else 0.3,
            )
