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

from incident_env.errors import ProviderOutage
from incident_env.llm.endpoints import Endpoint, endpoints
from incident_env.llm.exchange import Reply, Request, Transient, exchange
from incident_env.llm.settings import ModelSettings

MAX_BACKOFF_S = 30.0
MAX_RETRY_AFTER_S = 120.0  # a provider that asks for longer is out for now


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

    def ask(self, request: Request) -> Reply:
        """Raises `ProviderOutage` when all attempts are spent, and `InputError` where none could help."""
        failures = []
        for _ in range(len(self._endpoints)):
            try:
                return self._ask_patiently(self._endpoints[0], request)
            except ProviderOutage as outage:
                failures.append(str(outage))
                self._endpoints.reverse()
        raise ProviderOutage("; then ".join(failures))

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
        return exchange(endpoint, request, self._settings)

    def _wait_s(self, state: RetryCallState) -> float:
        failure = state.outcome.exception() if state.outcome else None
        asked_s = failure.retry_after_s if isinstance(failure, Transient) else 0.0
        return max(asked_s, self._backoff(state))


def _is_worth_retrying(error: BaseException) -> bool:
    return isinstance(error, Transient) and error.retry_after_s <= MAX_RETRY_AFTER_S
