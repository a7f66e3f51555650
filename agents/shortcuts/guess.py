"""The best guess at what is wrong with a service, for an agent that has already decided to blame it."""

from ..runbook import diagnosis, readings
from ..runbook.readings import Data

CHATTY = 2.0  # times the usual calls per request
BACKLOG_S = 30.0  # of a consumer's usual work


def shown_fault(metrics: Data) -> str | None:
    """What the service's dashboard shows, given that the service is the cause."""
    if fault_type := diagnosis.own_fault(metrics):
        return fault_type
    if _is_chatty(metrics):
        return "chatty_caller"
    return diagnosis.exhaustion(metrics) or _fault_in_its_work(metrics)


def hidden_fault(briefing: Data) -> str:
    """Of a service that looks well: the trouble is on the way to it, or in what it answers."""
    late = any("latency" in alert["summary"] for alert in briefing["alerts"])
    return "network_delay" if late else "bad_payload"


def _is_chatty(metrics: Data) -> bool:
    busy = metrics["request_rate"] >= 1
    return busy and any(readings.amplification(call, metrics) > CHATTY for call in metrics["calls"])


def _fault_in_its_work(metrics: Data) -> str | None:
    if metrics.get("queued_messages", 0) > BACKLOG_S * metrics["usual"]["request_rate"]:
        return "poison_message"
    if not readings.is_failing(metrics):
        return None
    call = readings.explaining_call(metrics)
    if not call:
        return "bad_deployment"
    refused_at_once = call["latency_ms"] < 0.2 * call["usual"]["latency_ms"]
    return "credential_rejected" if refused_at_once else "short_timeout"
