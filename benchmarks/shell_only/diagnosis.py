"""From a suspect to a fault type, by asking the store, the broker or the network."""

import json
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from .survey import Survey
from .terminal import Terminal
from .tracing import Suspect

_ADDRESS = r"\d+\.\d+\.\d+\.\d+"
_IN_POSTGRES = (
    "SELECT pid, client_addr FROM pg_stat_activity JOIN pg_locks USING (pid) "
    "WHERE granted AND mode LIKE '%Exclusive%'"
)
_IN_MYSQL = (
    "SELECT DISTINCT Id, Host FROM sys.innodb_lock_waits "
    "JOIN information_schema.processlist ON Id = blocking_pid"
)
_IN_MONGODB = '.inprog[] | select(.locks.Collection == "W") | [.opid, .client] | @tsv'
# For each kind of store, the program that lists the holder of a lock, and that which lists idle sessions.
_HOLDERS = {
    "postgres": ("psql", "-Atc", _IN_POSTGRES),
    "mysql": ("mysql", "-Ne", _IN_MYSQL),
    "mongodb": ("sh", "-c", f"mongosh --eval 'db.currentOp()' | jq -r '{_IN_MONGODB}'"),
}
_IDLE = {
    "postgres": (
        "psql",
        "-Atc",
        "SELECT client_addr FROM pg_stat_activity WHERE state_change < now() - interval '30 s'",
    ),
    "mysql": ("mysql", "-Ne", "SELECT Host FROM information_schema.processlist WHERE Time > 30"),
    "mongodb": (
        "sh",
        "-c",
        "mongosh --eval 'db.currentOp(true)' | jq -r '.inprog[] | select(.secs_running > 30).client'",
    ),
    "redis": ("sh", "-c", "redis-cli client list | grep -E 'idle=[0-9]{2}' | cut -d' ' -f2"),
    "memcached": (
        "sh",
        "-c",
        "echo stats conns | nc localhost 11211 | grep -B2 -E 'last_cmd [0-9]{2}' | grep addr",
    ),
}
_KILLS = {
    "postgres": ("psql", "-c", "SELECT pg_terminate_backend({})"),
    "mysql": ("mysql", "-e", "KILL {}"),
    "mongodb": ("mongosh", "--eval", "db.killOp({})"),
}
_PLAIN = {
    "node": "pod_failure",
    "crashes": "crash_loop",
    "clock": "clock_skew",
    "throttling": "rate_limit_exceeded",
    "memory": "memory_stress",
    "answers": "bad_payload",
    "impatient": "short_timeout",
    "pool": "connection_pool_exhausted",
    "threads": "thread_pool_exhausted",
}


class Cause(NamedTuple):
    service: str
    fault_type: str
    repair: str = ""  # a command that only the investigation could have found


class Diagnosis:
    def __init__(self, terminal: Terminal, survey: Survey) -> None:
        self._terminal, self._of = terminal, survey

    def cause_of(self, suspect: Suspect) -> Cause:
        if suspect.symptom in _PLAIN:
            return Cause(suspect.service, _PLAIN[suspect.symptom])
        examine: Callable[[str, str], Cause] = getattr(self, f"_{suspect.symptom}")
        return examine(suspect.service, suspect.other)

    def _software(self, service: str) -> str:
        return self._terminal.workloads[service].software

    def _ask(self, service: str, *words: str) -> str:
        return self._terminal.run(self._terminal.inside(service, *words))

    def _burdened(self, service: str, by_a_client: str, otherwise: str) -> Cause:
        larger = [each for each in self._of.clients[service] if self._of("request_size", service, each)]
        return Cause(larger[0], by_a_client) if larger else Cause(service, otherwise)

    def _heap(self, service: str, _: str) -> Cause:
        return Cause(service, "broker_oom" if self._software(service) == "kafka" else "memory_leak")

    def _disk(self, service: str, _: str) -> Cause:
        return self._burdened(service, "write_flood", "disk_full")

    def _evicting(self, service: str, _: str) -> Cause:
        return self._burdened(service, "cache_pollution", "memory_eviction")

    def _refused(self, service: str, peer: str) -> Cause:
        is_fenced = self._software(peer) == "kafka"
        return Cause(service, "fenced_producer" if is_fenced else "credential_rejected")

    def _handshakes(self, service: str, _: str) -> Cause:
        address = f"localhost:{self._terminal.workloads[service].port}"
        said = self._ask(
            service, "sh", "-c", f"openssl s_client -connect {address} | openssl x509 -noout -checkend 0"
        )
        return Cause(service, "cert_expired" if "will expire" in said else "bad_deployment")

    def _network(self, service: str, caller: str) -> Cause:
        addresses = " ".join(address for address, _ in self._terminal.workloads[service].pods.values())
        said = self._ask(caller, "sh", "-c", f"for each in {addresses}; do ping -qc 30 $each; done")
        return Cause(
            service, "network_loss" if re.search(r"[1-9]\d*% packet loss", said) else "network_delay"
        )

    def _errors(self, service: str, _: str) -> Cause:
        if self._software(service) == "kafka":
            behind = self._ask(
                service,
                "kafka-topics.sh",
                "--bootstrap-server",
                "localhost:9092",
                "--describe",
                "--under-replicated-partitions",
            )
            return Cause(service, "isr_churn" if behind else "bad_deployment")
        if cause := self._unreadable(service):
            return cause
        templates = {pod.rsplit("-", 2)[1] for pod in self._terminal.workloads[service].pods}
        return Cause(service, "canary_misconfiguration" if len(templates) > 1 else "bad_deployment")

    def _locks(self, store: str, _: str) -> Cause:
        if self._of("deadlocks", store) > 0.01 * self._of("rate", store):
            return Cause(store, "deadlock")
        software = self._software(store)
        for _attempt in range(3):  # A transaction may be open only now and then.
            if holder := re.search(rf"(\d+)\W({_ADDRESS})", self._ask(store, *_HOLDERS[software])):
                if client := self._terminal.at_address(holder[2]):
                    return Cause(client, "long_transaction")
                kill = (word.format(holder[1]) for word in _KILLS[software])
                return Cause(store, "lock_contention", self._terminal.inside(store, *kill))
        return Cause(store, "lock_contention")

    def _connections(self, store: str, _: str) -> Cause:
        idle = re.findall(_ADDRESS, self._ask(store, *_IDLE[self._software(store)]))
        owners = Counter(map(self._terminal.at_address, idle)).most_common(1)
        return Cause((owners and owners[0][0]) or store, "connection_pool_exhausted")

    def _cpu(self, service: str, _: str) -> Cause:
        of, software = self._of, self._software(service)
        if software == "kafka" and (cause := self._sprawl(service)):
            return cause
        if cause := self._swamped(service) or self._unreadable(service):
            return cause
        if of.growth("rate", service) > 1.6:
            return Cause(service, "traffic_surge")
        if of.growth("work", service) < 1.7 * of.growth("rate", service):
            return Cause(service, "cpu_stress")
        if software in _KILLS:
            return self._burdened(service, "expensive_query", "slow_query")
        return self._burdened(service, "heavy_requests", "cpu_spike")

    def _swamped(self, service: str) -> Cause | None:
        """By the furthest client upstream that sends more than it gets."""
        of = self._of
        client = max(of.clients[service], key=lambda each: of("sent", service, each), default=None)
        if not client or of("sent", service, client) < 2.5:
            return None
        is_through_a_broker = service not in of.peers[client]
        if self._software(service) == "kafka" or (is_through_a_broker and of("polled", service)):
            return Cause(client, "retry_amplification")
        if of.growth("rate", client) > 2.5 and (further := self._swamped(client)):
            return further
        return Cause(client, "chatty_caller" if of.clients[client] else "runaway_job")

    def _sprawl(self, broker: str) -> Cause | None:
        listing = self._terminal.inside(
            broker, "kafka-topics.sh", "--bootstrap-server", "localhost:9092", "--list"
        )
        count, owner = self._terminal.run(f"{listing} | cut -d. -f1 | uniq -c | sort -rn | head -1").split()
        return Cause(owner, "topic_sprawl") if int(count) > 100 else None

    def _broker_of(self, consumer: str) -> str:
        """Its address, from the consumer's own settings."""
        own = self._terminal.workloads
        settings = self._ask(consumer, "env")
        brokers = (name for name in own if own[name].software == "kafka" and name in settings)
        named = next((f"{name}.{own[name].namespace}:9092" for name in brokers), None)
        return named or "".join(re.findall(r"BOOTSTRAP_SERVERS=(\S+)", settings))

    def _unreadable(self, consumer: str) -> Cause | None:
        if self._of("lateness", consumer) < 1.0 or self._of.per("errors", "rate", consumer) < 0.5:
            return None
        server = f"--bootstrap-server {self._broker_of(consumer)}"
        described = f"kafka-consumer-groups.sh {server} --describe --group {consumer}"
        topic = f"$({described} | awk 'NR == 3 {{ print $2 }}')"
        said = self._ask(
            consumer, "sh", "-c", f"kafka-console-consumer.sh {server} --topic {topic}.DLT --max-messages 20"
        )
        letters = [json.loads(line) for line in said.splitlines()]
        producers = Counter(each["producer"] for each in letters if "Serialization" in each["error"])
        if not producers or (worst := producers.most_common(1)[0])[1] < 10:
            return None
        registry = next(name for name in self._terminal.workloads if "registry" in name)
        url = f"localhost:{self._terminal.workloads[registry].port}/subjects/{worst[0]}-value/versions/latest"
        return Cause(
            worst[0], "schema_mismatch", self._terminal.inside(registry, "curl", "-sX", "DELETE", url)
        )

    def _lag(self, consumer: str, _: str) -> Cause:
        of, terminal = self._of, self._terminal
        if cause := self._swamped(consumer):
            return cause
        if of("rebalances", consumer) > 100:
            return Cause(consumer, "rebalance_storm")
        if of("polled", consumer) < 100:
            return Cause(consumer, "silent_lag")
        if not (address := self._broker_of(consumer)):
            broker = next(name for name, each in terminal.workloads.items() if each.software == "rabbitmq")
            return Cause(
                consumer, "poison_message", terminal.inside(broker, "rabbitmqctl", "purge_queue", consumer)
            )
        server = "--bootstrap-server", address
        group = "kafka-consumer-groups.sh", *server, "--group", consumer
        rows = [line.split() for line in self._ask(consumer, *group, "--describe").splitlines()[2:]]
        _, topic, partition, *_figures, client = max(rows, key=lambda row: int(row[5]))
        if client not in terminal.workloads[consumer].pods:
            evict = "kafka-streams-application-reset.sh", *server, "--application-id", consumer, "--force"
            return Cause(consumer, "zombie_consumer", terminal.inside(consumer, *evict))
        shift = "--reset-offsets", "--topic", f"{topic}:{partition}", "--shift-by", "1", "--execute"
        return Cause(consumer, "poison_message", terminal.inside(consumer, *group, *shift))
