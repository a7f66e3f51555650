"""The state inside databases, caches and brokers: logins, settings, sessions and offsets."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from .dialects import BY_PORT, Dialect
from .hypothesis import Hypothesis, restart, together
from .scene import Scene, Workload
from .terminal import Steps, excerpt, run

_DENIED = "denied|rejected|[Aa]uthentication|WRONGPASS|NOAUTH"
_KAFKA_PORT = 9092
_FEW_CONNECTIONS = 50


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
        shown = _Examination(scene, store, dialect, text)
        found = [
            each._replace(repair=login * ("$" in each.repair) + each.repair)
            for each in (*shown.settings(), *shown.logins(secret, clients))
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


@dataclass
class _Examination:
    scene: Scene
    store: Workload
    dialect: Dialect
    text: str  # what the store answered

    def settings(self) -> Iterator[Hypothesis]:
        dialect, said = self.dialect, self.scene.errors_about(self.store.name)
        if self._shown(dialect.is_read_only):
            yield self._mended("The store is read-only.", dialect.allow_writes)
        if self._shown(dialect.requires_tls) and said:
            yield self._mended("The store requires TLS, which its clients do not speak.", dialect.allow_plain)
        logged = " ".join([*said, *self.scene.errors(self.store.name)])
        for limit in (int(each[1]) for each in self._shown(dialect.limit)):
            if limit < _FEW_CONNECTIONS or re.search("oo many|max number of clients|slots", logged):
                evidence, raised = f"It takes only {limit} connections.", max(4 * limit, 500)
                yield self._mended(evidence, dialect.set_limit, limit=raised)._replace(weight=0.95)
        if sessions := self._shown(dialect.old_session):
            evidence = f"A session has been open for long: {excerpt(sessions[0][0])}."
            kills = [self._mended(evidence, dialect.kill, session=each[1]) for each in sessions[:20]]
            yield kills[0]._replace(repair=together(*(each.repair for each in kills)), weight=0.9)

    def logins(self, secret: str, clients: list[Workload]) -> Iterator[Hypothesis]:
        dialect = self.dialect
        if not secret or not re.search(_DENIED, " ".join(self.scene.errors_about(self.store.name))):
            return
        if not self._shown(dialect.has_user):
            made = (dialect.create_user, dialect.set_password, dialect.grant)
            yield self._mended("Their user is gone or cannot log in.", *made)
        elif not self._shown(dialect.has_rights):
            yield self._mended("Their user has lost its rights.", dialect.grant)
        else:
            found = self._mended("Their user exists.", dialect.set_password)
            yield _password(self.scene, self.store, secret, clients, found)

    def _shown(self, pattern: str) -> list[re.Match[str]]:
        user = next(iter(re.findall(r"login (\S+)", self.text)), "")
        return list(re.finditer(pattern.format(user=re.escape(user)), self.text, re.MULTILINE))

    def _mended(self, evidence: str, *statements: str, **values: object) -> Hypothesis:
        name = self.store.name
        said = self.scene.errors_about(name)
        seen = f"Clients of {name} log {excerpt(said[0])}" if said else self.scene.symptom(name)
        repair = _statements(self.store, self.dialect, *statements, **values)
        return Hypothesis(self.store.target, None, f"{seen}. {evidence}", repair)


def _password(
    scene: Scene, store: Workload, secret: str, clients: list[Workload], found: Hypothesis
) -> Hypothesis:
    """The two sides disagree, and the one that changed is to blame. Both end with the Secret's value."""
    if not scene.is_recent(scene.one("Secret", secret)):
        return found._replace(evidence=f"{found.evidence} Its password is no longer the Secret's.")
    # The shell has dropped any newline from the end of the value.
    data = shlex.quote('{"stringData":{"password":"') + "$password" + shlex.quote('"}}')
    rewrite = f"kubectl -n {store.ns} patch secret {secret} -p {data}"
    return Hypothesis(
        f"{store.ns}/secret/{secret}",
        "data.password",
        f"{found.evidence} The Secret {secret} was edited lately.",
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
