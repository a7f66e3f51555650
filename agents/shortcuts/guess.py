"""The best guess at what is wrong with a service, for an agent that has already decided to blame it."""

from ..runbook import diagnosis, readings
from ..runbook.readings import Data

# For a service that looks well, the likeliest first: it burdens another, or its answers are at fault.
_HIDDEN = {
    "job": ("runaway_job", "retry_amplification", "poison_data"),
    "pipeline": ("runner_queue_flood",),
    "service": ("bad_payload", "schema_mismatch", "flapping_config"),
}


def shown_fault(metrics: Data) -> str | None:
    """What the service's dashboard shows, given that the service is the cause."""
    if fault_type := diagnosis.own_fault(metrics):
        return fault_type
    if _is_chatty(metrics):
        return "chatty_caller"
    return diagnosis.exhaustion(metrics) or _fault_in_its_work(metrics)


def hidden_fault(briefing: Data, kind: str = "service") -> str:
    """Of a service that looks well."""
    known, late = briefing["fault_types"], any("latency" in alert["summary"] for alert in briefing["alerts"])
    if late and kind not in ("job", "pipeline"):
        return "network_delay" if "network_delay" in known else "network_loss"
    return next((fault_type for fault_type in _HIDDEN.get(kind, ()) if fault_type in known), "bad_payload")


def burden(client: Data, victim: Data, known: list[str]) -> str | None:
    """What the client must be doing to a service that it calls, given that the client is the cause."""
    symptom = diagnosis.own_fault(victim) or diagnosis.exhaustion(victim)
    burdens = diagnosis.BY_A_CLIENT | {
        "lock_contention": "long_transaction",
        "connection_pool_exhausted": "connection_pool_exhausted",
        "traffic_surge": "runaway_job" if client["kind"] == "job" else "retry_storm",
    }
    shielded = any(
        call["kind"] == "cache" and readings.amplification(call, client) < readings.MISSED
        for call in client["calls"]
    )
    fault_type = "cache_pollution" if shielded and _is_chatty(client) else burdens.get(symptom or "")
    return fault_type if fault_type in known else None


def _is_chatty(metrics: Data) -> bool:
    busy = metrics["request_rate"] >= 1
    return busy and any(
        readings.amplification(call, metrics) > readings.AMPLIFIED for call in metrics["calls"]
    )


def _fault_in_its_work(metrics: Data) -> str | None:
    if readings.is_behind(metrics):
        return "poison_message"
    if not readings.is_failing(metrics):
        return None
    calls = readings.explaining_calls(metrics)
    if not calls:
        return "bad_deployment"
    if readings.is_slow(calls[0]):
        return None
    return "credential_rejected" if readings.fails_at_once(calls[0]) else "short_timeout"
