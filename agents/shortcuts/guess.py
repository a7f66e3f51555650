"""The best guess at what is wrong with a service, for an agent that has already decided to blame it."""

from ..runbook import readings, signs
from ..runbook.pages import Pages
from ..runbook.readings import Data

Signs = tuple[str, ...]

# For a service that looks well, the likeliest first: it burdens another, or its answers are at fault.
_HIDDEN = {
    "job": ("more_requests", "larger_requests"),
    "pipeline": ("more_requests",),
    "service": ("bad_answers", "unreadable_messages"),
}


def shown_signs(metrics: Data) -> Signs:
    """What the service's dashboard shows, given that the service is the cause."""
    if own := signs.own_signs(metrics):
        return own
    if readings.has_chatty_calls(metrics):
        return ("more_requests",)
    return signs.exhaustion(metrics) or _signs_in_its_work(metrics)


def hidden_signs(pages: Pages, kind: str, users_wait: bool) -> Signs:
    """Of a service that looks well."""
    delays = ("steady_delay", "uneven_delay") if users_wait and kind not in ("job", "pipeline") else ()
    return (next(filter(pages.mention, (*delays, *_HIDDEN.get(kind, ()))), "bad_answers"),)


def burden(client: Data, victim: Data, pages: Pages) -> Signs:
    """What the client must be doing to a service that it calls, given that the client is the cause."""
    shielded = any(
        call["kind"] == "cache" and readings.amplification(call, client) < readings.MISSED
        for call in client["calls"]
    )
    leans = victim["kind"] == "database" and readings.growth(victim) > readings.MISSED
    if (
        shielded
        and (leans or readings.has_chatty_calls(client))
        and client["kind"] != "job"
        and pages.mention("cache_misses", "larger_requests")
    ):
        return "cache_misses", "larger_requests"
    symptoms = signs.own_signs(victim) or signs.exhaustion(victim)
    habit = next((each for each in signs.HABITS if symptoms and pages.mention(symptoms[0], each)), None)
    if habit in ("more_requests", "retries"):
        return (habit,)
    return (*symptoms, habit) if habit else ()


def _signs_in_its_work(metrics: Data) -> Signs:
    if readings.is_behind(metrics):
        return ("redelivery",)
    if not readings.is_failing(metrics):
        return ()
    calls = readings.explaining_calls(metrics)
    if not calls:
        return ("own_errors",)
    if readings.is_slow(calls[0]):
        return ()
    return ("calls_refused" if readings.fails_at_once(calls[0]) else "calls_cut_short",)
