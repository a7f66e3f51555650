"""What each way in which a provider fails means: ask again, ask another, send less, or stop."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple, Self

from incident_env.episode.json_text import json_or_text
from incident_env.episode.records import Turn
from incident_env.errors import InputError, ProviderOutage
from incident_env.llm.endpoints import NO_KEY, Endpoint
from incident_env.llm.litellm_import import load_litellm
from incident_env.llm.replies import one_line

MAX_MESSAGE_CHARS = 1000

_MAX_READ_CHARS = 20_000  # of an error, since some quote the whole request
_MESSAGE_KEYS = ("error", "message", "detail", "msg", "errors")
_LITELLM_PREFIXES = re.compile(r"^(?:(?:litellm\.)?[\w ]*(?:Error|Exception|Timeout)(?::| -) )+")
_LITELLM_ADVICE = re.compile(r"\nTraceback|To drop (?:unsupported params|these)")

# Providers agree neither on a status nor on a field for these, so they are known by their codes and words.
_TOO_LONG = re.compile(
    r"context[ _](?:length|window|size|limit)|(?:prompt|input) is too long|maximum prompt length"
    r"|too many (?:input )?tokens|reduce the length|exceeded model token limit",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(
    r"insufficient[_ ](?:quota|balance|credits)|credit[_ ]balance|spend_limit|billing_hard_limit"
    r"|exceeded_current_quota|reached your specified API usage limits",
    re.IGNORECASE,
)
_DAILY_QUOTA = re.compile(r'"quotaId": "\w*PerDay')  # Gemini sends a delay of seconds with this too
_FILTERED = re.compile(
    r'"(?:content_filter|content_policy_violation|invalid_prompt)"|content filtering policy'
)
_DELAY = re.compile(
    r'(?:"retryDelay": "|(?:retry|try again) (?:in|after) )((?:\d+(?:\.\d+)? ?(?:ms|[hms]))+)', re.IGNORECASE
)
_UNITS_S = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class Unanswered(ProviderOutage):
    """No reply came that can be played. `billed` has the tokens that were charged for all the same."""

    billed: Turn | None = None


class Transient(Unanswered):
    """A failure that the same request may not meet again."""

    def __init__(self, message: str, retry_after_s: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class Refused(Unanswered):
    """A content filter blocked the prompt or the reply, or the provider marked the reply as a refusal."""


class NoCredit(Unanswered):
    """The account is empty, so no wait helps."""


class ContextExceeded(InputError):
    """The request is longer than the model can read."""


class Failure(NamedTuple):
    """A provider's error as the provider sent it, and not as litellm retold it."""

    status: int | None
    body: Any  # a JSON value, or else text
    headers: Mapping[str, str] = {}
    raised: Exception | None = None

    @classmethod
    def of(cls, error: Exception, received: Mapping[str, Any]) -> Self:
        """`received` is the body that came with a status of 200, if one did."""
        if received.get("error"):
            return cls.within(received["error"])
        status = 502 if received else getattr(error, "status_code", None)  # then the request was not at fault
        headers = getattr(error, "litellm_response_headers", None) or {}
        for cause in _causes(error):
            response: Any = getattr(cause, "response", None)
            if type(cause).__name__ == "HTTPStatusError" and response.content:
                return cls(response.status_code, json_or_text(response.text), response.headers, error)
        return cls(status, str(error), headers, error)

    @classmethod
    def within(cls, error: Any) -> Self:
        """Of an error inside a body whose status was 200, as gateways send when the model's host fails."""
        code = error.get("code") if isinstance(error, dict) else None
        return cls(code if isinstance(code, int) and 400 <= code < 600 else 502, {"error": error})

    @property
    def message(self) -> str:
        found = _message_in(self.body) or json.dumps(self.body)
        return _LITELLM_PREFIXES.sub("", _LITELLM_ADVICE.split(found[:_MAX_READ_CHARS])[0])

    @property
    def details(self) -> dict[str, Any]:
        """The error's own object."""
        inner = self.body.get("error", self.body) if isinstance(self.body, dict) else None
        return inner if isinstance(inner, dict) else {}

    def meaning(self, endpoint: Endpoint) -> Exception:
        litellm = load_litellm()
        model, status, said = endpoint.model, self.status or 0, quoted(self.message, endpoint)
        whole = json.dumps(self.body)[:_MAX_READ_CHARS]
        if _NO_CREDIT.search(whole) or (status == 402 and "in_flight_budget" not in whole):
            return NoCredit(f"the account for {model} is out of credit: {said}")
        if _DAILY_QUOTA.search(whole):
            return NoCredit(f"the account for {model} has used up its daily quota: {said}")
        if (
            isinstance(self.raised, litellm.ContextWindowExceededError)
            or status == 413
            or (status not in (401, 403, 404, 429) and _TOO_LONG.search(f"{said} {self.details.get('code')}"))
            or "Request too large" in said  # past a whole minute's quota: a 429 that no wait helps
        ):
            return ContextExceeded(f"the prompt does not fit the context of {model}: {said}")
        moderated = status == 403 and "flagged" in whole  # OpenRouter's filter
        filtered = isinstance(self.raised, litellm.ContentPolicyViolationError) or _FILTERED.search(whole)
        if filtered or moderated:
            return Refused(f"{model} refused: {said}")
        if status in (401, 403) or "API_KEY_INVALID" in whole:  # for which Gemini answers 400
            problem = "needs an API key: set" if endpoint.key in (None, NO_KEY) else "refused the API key in"
            return InputError(f"{model} {problem} {endpoint.key_variable} (HTTP {status}): {said}")
        if status == 404:
            return InputError(f"unknown model {model!r}, or a wrong address for it (HTTP 404): {said}")
        if status in (402, 408, 409, 424, 429, 498) or status >= 500:
            kind = {408: "timed out", 429: "is rate-limited"}.get(status, "failed")
            return Transient(f"{model} {kind}: {said}", _asked_in(self.headers) or _delay_s(whole))
        if isinstance(self.raised, litellm.UnsupportedParamsError):
            return InputError(f"{model} does not take a setting, so change --model-arg or --mode: {said}")
        return InputError(f"{model} rejected the request: {said}")


def quoted(text: str, endpoint: Endpoint) -> str:
    """A provider's words as one line, without the key."""
    if endpoint.key:
        text = re.sub(rf"(?<!\w){re.escape(endpoint.key)}(?!\w)", "[key]", text)
    return one_line(text, MAX_MESSAGE_CHARS)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _message_in(body: Any, depth: int = 4) -> str:
    if isinstance(body, str):
        return body
    if not depth:
        return ""
    if isinstance(body, list):
        return "; ".join(filter(None, (_message_in(each, depth - 1) for each in body)))
    if not isinstance(body, dict):
        return ""
    parts = [body.get(key) for key in _MESSAGE_KEYS]
    if isinstance(metadata := body.get("metadata"), dict):  # where OpenRouter keeps the host's own words
        parts.append(metadata.get("raw"))
    return ": ".join(filter(None, (_message_in(part, depth - 1) for part in parts)))


def _asked_in(headers: Mapping[str, str]) -> float:
    """The wait that the headers ask for, as a number or a date; 0 if there is none or it makes no sense."""
    precise = headers.get("retry-after-ms")
    value = precise or headers.get("retry-after", "")
    try:
        seconds = float(value) / (1000 if precise else 1)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return 0.0
    return max(seconds, 0.0) if math.isfinite(seconds) else 0.0


def _delay_s(body: str) -> float:
    """The longest wait that an error's body asks for, such as `36s` or `1m2.5s`."""
    delays = (re.findall(r"([\d.]+) ?(ms|[hms])", delay.lower()) for delay in _DELAY.findall(body))
    return max((sum(float(count) * _UNITS_S[unit] for count, unit in parts) for parts in delays), default=0.0)
