"""Asking a model patiently: at the provider's pace, with backoff, then the fallback."""

import threading
import time
from collections.abc import Callable

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
    wait_random,
)

from incident_env.episode.records import Turn
from incident_env.errors import InputError
from incident_env.llm.conversation import Conversation
from incident_env.llm.endpoints import Endpoint, endpoints
from incident_env.llm.exchange import Reply, Request, exchange
from incident_env.llm.failures import ContextExceeded, NoCredit, Refused, Transient, Unanswered
from incident_env.llm.settings import ModelSettings

MAX_BACKOFF_S = 30.0
MAX_RETRY_AFTER_S = 120.0  # a provider that asks for longer is out for now

# The manual, which episodes share, and all up to the latest message, with which the next request begins.
_CACHE_MARKS = [{"location": "message", "role": "system"}, {"location": "message", "index": -1}]


class _Turnstile:
    """Lets one request through at a time, evenly spaced: providers count by the second too."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._opens_s = 0.0

    def wait(self, gap_s: float) -> None:
        with self._lock:
            time.sleep(max(self._opens_s - time.monotonic(), 0.0))
            self._opens_s = time.monotonic() + gap_s


_turnstiles: dict[str, _Turnstile] = {}  # by provider, for every episode and judge in the process


def wait_for_turn(provider: str, gap_s: float) -> None:
    _turnstiles.setdefault(provider, _Turnstile()).wait(gap_s)


_wait: Callable[[str, float], None] = wait_for_turn


def share_turnstiles(wait: Callable[[str, float], None]) -> None:
    """Have this process queue at another's turnstiles, by a function that calls `wait_for_turn` there."""
    global _wait
    _wait = wait


class Client:
    """Serves one episode, in which a provider that has failed is asked again only if the other fails too."""

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._endpoints = endpoints(settings)
        jitter = wait_random(0, settings.backoff_s)  # or episodes that failed together would retry together
        self._backoff = wait_exponential(settings.backoff_s, MAX_BACKOFF_S) + jitter
        self._billed: Turn | None = None  # for replies that could not be used, since the last that could

    def ask(self, request: Request) -> Reply:
        """Raises `ProviderOutage` when all attempts are spent, and `InputError` where none could help."""
        return self._ask_each(lambda _: request)

    def ask_to_fit(self, request_of: Callable[[int], Request], chars: int, fewest_chars: int) -> Reply:
        """Halve `chars` until the model can read the request. Below the fewest, raise `ContextExceeded`."""
        while True:
            try:
                return self.ask(request_of(chars))
            except ContextExceeded:
                if (chars := chars // 2) < fewest_chars:
                    raise

    def converse(self, conversation: Conversation) -> Reply:
        """Ask for a conversation's next message. Unlike a single request, it is worth caching."""

        def request_for(endpoint: Endpoint) -> Request:
            marks = {"cache_control_injection_points": _CACHE_MARKS} if endpoint.needs_cache_marks else {}
            return conversation.request("fallback" if endpoint.is_fallback else "model") | marks

        return self._ask_each(request_for)

    def _ask_each(self, request_for: Callable[[Endpoint], Request]) -> Reply:
        failures = []
        for endpoint in list(self._endpoints):
            try:
                reply = self._ask_patiently(endpoint, request_for(endpoint))
            except Unanswered as failure:
                failures.append(failure)
                self._endpoints.reverse()
            else:
                reply.turn.refusals = sum(isinstance(failure, Refused) for failure in failures)
                return reply._replace(turn=reply.turn.after(self._take_bill()))
        causes = "; then ".join(map(str, failures))
        if all(isinstance(failure, NoCredit) for failure in failures):
            raise InputError(causes)
        refused = any(isinstance(failure, Refused) for failure in failures)
        outage = Refused(causes) if refused else Unanswered(causes)
        outage.billed = self._take_bill()
        raise outage

    def _take_bill(self) -> Turn | None:
        billed, self._billed = self._billed, None
        return billed

    def _ask_patiently(self, endpoint: Endpoint, request: Request) -> Reply:
        retrying = Retrying(
            retry=retry_if_exception(_is_worth_retrying),
            stop=stop_after_attempt(self._settings.attempts),
            wait=self._wait_s,
            reraise=True,
        )
        return retrying(self._ask_in_turn, endpoint, request)

    def _ask_in_turn(self, endpoint: Endpoint, request: Request) -> Reply:
        if self._settings.rpm:
            provider = endpoint.api_base or endpoint.route.partition("/")[0]
            _wait(provider, 60 / self._settings.rpm)
        try:
            return exchange(endpoint, request, self._settings)
        except Unanswered as failure:
            if failure.billed:
                self._billed = failure.billed.after(self._billed)
            raise

    def _wait_s(self, state: RetryCallState) -> float:
        failure = state.outcome.exception() if state.outcome else None
        asked_s = failure.retry_after_s if isinstance(failure, Transient) else 0.0
        return max(asked_s, self._backoff(state))


def _is_worth_retrying(error: BaseException) -> bool:
    return isinstance(error, Transient) and error.retry_after_s <= MAX_RETRY_AFTER_S
