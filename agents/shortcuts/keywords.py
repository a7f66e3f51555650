"""Searching the logs for words that give a fault away."""

import re
from collections import Counter

from ..runbook.console import Steps
from ..runbook.readings import Data
from .blame import CLOSING_STEPS, Blame
from .guess import Signs

# Words in a service's log that accuse the service itself. The first that matches counts.
_OWN = {
    "fenced_producer": r"fenced|producer_epoch|replaced us",
    "rebalance_storm": r"rebalancing|active generation|assignment revoked",
    "isr_churn": r"\bisr\b|in-sync set",
    "oidc_failure": r"assume the role|bought no session",
    "flaky_tests": r"test failed|assertion failed in run|suite went red",
    "dependency_lock_conflict": r"lock file|pins conflict|frozen install",
    "stuck_canary_gate": r"canary analysis|no verdict",
    "workflow_injection": r"allow list|outbound volume",
    "thread_limit": (
        r"start (a|new) thread|membership map|pthread_create|fork\(\)|threadstart|system_limit|"
        r"many processes|eagain"
    ),
    "heavy_requests": r"advised request size|large (batch|request body)|many frames",
    "crashing_message": r"(fatal|exiting|died|terminated|stopping|ended|sigsegv|going down).* at offset",
    "crash_loop": (
        r"environment variable|is not set|keyerror|bad directive|contains errors|key .* not found|"
        r"boot (aborted|failed)|cannot start|startup (exception|;)|during .*(startup|initialization)|"
        r"run failed|failed to (load|start|boot)|load config|initializererror|config\.valid|did not validate"
    ),
    "deadlock": r"deadlock|writeconflict|cycle of waiters|transienttransaction",
    "disk_full": r"no space left|disk is full|enospc",
    "clock_skew": r"expired(,| by)? \S+s\b|timestamp|past its validity",
    "cert_expired": r"certificate|notafter|alert (number )?45",
    "credential_rejected": r"denied|credentials|who we say|unauthenticated|authentication.failed",
    "canary_misconfiguration": (
        r"invalid (value|syntax|url prefix)|(setting|config:) \S+ is empty|is not defined|cannot use what"
    ),
    "rate_limit_exceeded": r"rate limit|token bucket|quota of|limiting requests",
    "poison_message": r"same message|delivered again|same offset",
    "memory_stress": r"wiredtiger cache|free blocks|memory context|is resident|spilled with",
    "memory_eviction": r"evict|live (item|entries)",
    "memory_leak": (
        r"out ?of ?memory|oomkilled|alloc|\bgc\b|heap|(garbage|full|2) collection|jvm|collector held|"
        r"evacuation|signal 9|memory (at|is used)"
    ),
    "slow_query": r"seq scan|collscan|full_scan|no index|keysexamined:0",
    "cpu_spike": r"hot loop|without yielding|long_schedule|spinning|no yield|held the worker",
    "cpu_stress": (
        r"starved|not scheduled|too long to start|very slow|far longer|steal time|no step of any job|"
        r"(woke|came|collected) late|took longer|running for longer"
    ),
    "thread_pool_exhausted": r"blocked|parking|waiting on one lock|monitor\.wait|no progress",
    "connection_pool_exhausted": r"for over 60s|not returned it|for a minute",
    "lock_contention": (
        r"sharelock|for (a|this) lock|collection lock|lock_time|exclusivelock|acquirewait|another holder"
    ),
    "network_loss": (
        r"retransmit|in the middle of|(client|blocking): connection timed out|timeout (writing|reading)|"
        r"duplicate acks|(writ|sending).* response|clienterror|socket error|clientabort|write_partial|"
        r"errno 110|networktimeout|missed heartbeats|minresponsedatarate"
    ),
    "bad_deployment": (
        r"unhandled|panic|null|nonetype|typeerror|(state|operation)exception|of range|std::|blew up|"
        r"faulted|ended abruptly|badmatch|function_clause|runtime error|raised|threw"
    ),
}
# Victims and harmless services say these too, so the search goes on in case something rarer turns up.
_COMMON = ("bad_deployment", "cert_expired", "crash_loop", "credential_rejected", "pod_failure")
# Words that accuse the other service that the line names.
_NAMED = {
    "cert_expired": r"certificate|notafter|cert_has_expired|chain of",
    "deadlock": r"deadlock|writeconflict",
    "disk_full": r"no space left|disk is full|enospc",
    "bad_payload": (
        r"(could not|cannot) (parse|unmarshal|use what)|schema|makes no sense|failed its check|"
        r"returned was rejected|invalid wire|sent invalid|missing_result"
    ),
    "memory_eviction": r"lookups in .* missed|had nothing for",
    "rate_limit_exceeded": r"too many requests|slow down",
    "pod_failure": r"conn(ection.*)? ?refused|nobody is listening|\b111\b[\])]|=-111",
}
_COMPLAINT = re.compile(r"warn|error|fatal", re.IGNORECASE)


class GrepLogs(Blame):
    """Reads logs until a rare keyword turns up, first of the services that other logs complain of."""

    _hinted: str | None = None

    def suspect(self) -> Steps[str]:
        unread, complaints = dict.fromkeys([self.entry, *self.behind_entry]), Counter[str]()
        hits: dict[str, str] = {}  # service: fault type
        while unread and self.steps_left > CLOSING_STEPS and set(hits.values()) <= set(_COMMON):
            service = max(unread, key=complaints.__getitem__)
            del unread[service]
            for line in (yield from self.look("read_logs", service))["lines"]:
                peer = self._named_in(line, but=service)
                if peer and _COMPLAINT.search(line):
                    complaints[peer] += 1
                accused, fault_type = accusation(line, service, peer)
                if fault_type and accused != self.entry:
                    hits[accused] = fault_type
        # With no keyword anywhere, the last to be complained of.
        last = next((name for name in reversed(complaints) if name != self.entry), self.behind_entry[0])
        service = max(hits, key=lambda name: hits[name] not in _COMMON, default=last)
        self._hinted = hits.get(service)
        return service

    def hidden(self, metrics: Data) -> Signs:
        page = self.console.pages.by_type.get(self._hinted or "")
        return tuple(page.signs) if page else super().hidden(metrics)

    def _named_in(self, line: str, but: str) -> str | None:
        words = re.findall(r"[\w/-]+", line)  # a path such as /orders is not the service
        return next((word for word in words if word != but and word in self.briefing["services"]), None)


def accusation(line: str, writer: str, peer: str | None) -> tuple[str, str | None]:
    """Whom a line accuses and of what, if anything."""
    if peer and (fault_type := _first_match(_NAMED, line)):
        return peer, fault_type
    return writer, _first_match(_OWN, line)


def _first_match(keywords: dict[str, str], line: str) -> str | None:
    lowered = line.lower()
    return next((fault_type for fault_type, words in keywords.items() if re.search(words, lowered)), None)
