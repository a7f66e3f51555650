"""From the users who are hurt, down the calls that account for it, to the service where that ends."""

from collections.abc import Iterator
from typing import NamedTuple

from .survey import Survey
from .terminal import Terminal

NOTICEABLE = 0.1  # share of a service's trouble that a call must account for, to be followed


class Suspect(NamedTuple):
    weight: float
    service: str
    symptom: str
    other: str = ""  # the caller or the peer that the symptom concerns


class Tracer:
    def __init__(self, terminal: Terminal, survey: Survey) -> None:
        self._terminal, self._of = terminal, survey

    def likeliest(self) -> Suspect | None:
        of, found = self._of, list[Suspect]()
        for service in self._terminal.workloads:
            if of("hurt", service) > 0.01:
                found += self._within(service, "", 1.0)
            if of("lateness", service) > 1.0:
                found += self._behind(service)
        return max(found, default=None)

    def _behind(self, consumer: str) -> Iterator[Suspect]:
        yield from self._within(consumer, "", 0.9)
        yield Suspect(0.5, consumer, "lag")

    def _within(self, service: str, caller: str, weight: float) -> Iterator[Suspect]:
        of = self._of
        if (symptom := self._plain_symptom(service)) not in ("", "cpu"):
            yield Suspect(weight, service, symptom)
            return
        if symptom:  # Retries against a peer that fails can keep it busy too.
            yield Suspect((0.6 if of("lateness", service) > 1.0 else 0.9) * weight, service, symptom)
        explained = 0.0
        for peer in of.peers[service]:
            if of("evictions", peer) > 0.3 * of("rate", peer) > 0:
                yield Suspect(1.3 * weight, peer, "evicting")
            if of("response_size", peer, service) and self._errors(service) > 0.02:
                yield Suspect(weight, peer, "answers")
            if (share := self._accounted_for(service, peer)) > NOTICEABLE:
                explained = max(explained, share)
                yield from self._along(service, peer, weight * share**0.3)
        if symptom := self._vague_symptom(service):
            yield Suspect(weight * (0.8 - 0.6 * explained), service, symptom, caller)

    def _along(self, service: str, peer: str, weight: float) -> Iterator[Suspect]:
        """A call may go badly though its callee is well."""
        of = self._of
        weight *= 0.4 if self._is_dispensable(peer) else 1.0
        yield from self._within(peer, service, weight)
        if self._plain_symptom(peer):
            return
        calls = max(of("calls", service, peer), 1e-3)
        failing, waited_s = of("failed_calls", service, peer) / calls, of("call_time", service, peer) / calls
        usual_s = of.per("usual_call_time", "usual_calls", service, peer)
        if (
            of("pool", service)
            and not of("connections", peer) > 0.9
            and of.per("time", "rate", peer) < 0.05
            and failing > 0.5
        ):
            yield Suspect(0.72 * weight, service, "pool")
        elif waited_s > 3 * of.per("time", "rate", peer) + usual_s + 0.05:
            yield Suspect(0.7 * weight, peer, "network", service)
        elif failing > 0.1 and of("errors", peer) < 0.2 * of("failed_calls", service, peer):
            timed_out = of("timeouts", service, peer) > 0.5 * of("failed_calls", service, peer)
            yield Suspect(0.65 * weight, service, "impatient" if timed_out else "refused", peer)

    def _is_dispensable(self, service: str) -> bool:
        """Whether some client's calls to it fail more often than any of that client's operations does."""
        of = self._of
        return any(
            of.per("failed_calls", "calls", client, service) > 0.1 + 1.2 * of("worst_operation", client)
            for client in of.clients[service]
            if of("calls", client, service) > 1.0
        )

    def _errors(self, service: str) -> float:
        return self._of.per("errors", "rate", service)

    def _added_s(self, service: str, peer: str = "-") -> float:
        """Seconds in each second that its requests, or its calls to a peer, take beyond the usual."""
        of, (time, count) = self._of, ("time", "rate") if peer == "-" else ("call_time", "calls")
        usual_s = of.per(f"usual_{time}", f"usual_{count}", service, peer)
        return of(time, service, peer) - 1.3 * usual_s * of(count, service, peer)

    def _accounted_for(self, service: str, peer: str) -> float:
        """A call that fails far more often than its caller does is one that the caller can do without."""
        of, shares = self._of, [0.0]
        if self._errors(service) > 0.005 and (failed := of("failed_calls", service, peer)):
            ratio = failed / of("errors", service)
            # A consumer tries a message again, and its calls with it.
            shares.append(min(ratio, 1.0 if of("polled", service) else 1 / ratio**2))
        if (added_s := self._added_s(service)) > 0.2 * of("usual_time", service):
            is_failing = self._errors(service) > 0.02
            shares.append(min(self._added_s(service, peer) / added_s, 1.0) * (0.5 if is_failing else 1.0))
        return max(shares)

    def _plain_symptom(self, service: str) -> str:
        """One that a service does not get from those that it calls."""
        of, own = self._of, self._terminal.workloads[service]
        rate = max(of("rate", service), 1e-3)
        signs = {
            "node": any(node in self._terminal.lost_nodes for _, node in own.pods.values()),
            "heap": of.growth("heap", service) > 1.25
            and of("restarts", service) + of("memory", service) > 0.8
            and not of("evictions", service),
            "crashes": of("restarts", service) > 0.9
            and of("cpu", service) < 0.9
            and not of("threads", service),
            "handshakes": of("handshakes", service) > 0.05 * rate,
            "clock": of("clock", service) > 0,
            "disk": of("disk", service) > 0.97,
            "locks": of("lock_waits", service) > 0.1 * rate,
            "throttling": of("throttled", service) > 0.05 * rate and not self._passes_on_errors(service),
            "evicting": of("evictions", service) > 0.3 * rate,
            "memory": of("memory", service) > 0.88,
            "cpu": of("cpu", service) > 0.92,
            "connections": of("connections", service) > 0.9,
        }
        return next((name for name, shows in signs.items() if shows), "")

    def _passes_on_errors(self, service: str) -> bool:
        return any(
            self._of("throttled", peer) > 0.3 * self._of("throttled", service)
            for peer in self._of.peers[service]
        )

    def _vague_symptom(self, service: str) -> str:
        of = self._of
        signs = {
            "pool": of("pool", service),
            "threads": of("threads", service),
            "errors": self._errors(service) > 0.02,
        }
        return next((name for name, shows in signs.items() if shows), "")
