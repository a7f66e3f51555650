"""Retries and the fallback, through the real litellm against loopback."""

import socket
import time
import traceback
from email.utils import formatdate

import pytest
from tenacity import nap

from incident_env import InputError, ProviderOutage
from incident_env.llm.client import MAX_BACKOFF_S, Client
from incident_env.llm.failures import ContextExceeded

HELLO = {"messages": [{"role": "user", "content": "hello"}]}


@pytest.fixture
def waits(monkeypatch):
    """The seconds that tenacity would have slept."""
    slept = []
    monkeypatch.setattr(nap, "time", type("Clock", (), {"sleep": slept.append}))
    return slept


@pytest.fixture
def with_fallback(provider, second_provider):
    return Client(provider.settings(fallback="openai/spare", fallback_api_base=second_provider.url))


@pytest.mark.parametrize("model", ["openai/m", "anthropic/claude-m", "groq/m"])
def test_passing_failures_are_retried(provider, model):
    hollow = [provider.raw(200, body) for body in (b"", b"{}", b"[1]", b'{"choices": []}')]
    failures = [429, 500, 503, provider.GARBAGE, provider.HANG_UP, *hollow]
    provider.script(*failures, "at last")
    assert Client(provider.settings(model=model, attempts=10)).ask(HELLO).text == "at last"
    assert len(provider.requests) == 10


def test_silence_is_timed_out_and_retried(provider):
    provider.script(provider.SILENCE)
    with pytest.raises(ProviderOutage, match="timed out"):
        Client(provider.settings(timeout_s=0.3, attempts=2)).ask(HELLO)
    assert len(provider.requests) == 2


def test_a_closed_port_is_an_outage(provider):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        settings = provider.settings(api_base=f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
        with pytest.raises(ProviderOutage, match="Connection error"):
            Client(settings).ask(HELLO)


def test_waits_double_up_to_a_limit(provider, waits):
    provider.script(500)
    with pytest.raises(ProviderOutage, match="openai/scripted failed: scripted failure"):
        Client(provider.settings(attempts=7, backoff_s=1)).ask(HELLO)
    assert [int(wait) for wait in waits] == [1, 2, 4, 8, 16, MAX_BACKOFF_S]
    assert len(provider.requests) == 7


@pytest.mark.parametrize("model", ["openai/m", "anthropic/claude-m", "groq/m"])
def test_retry_after_is_honoured(provider, waits, model):
    asked = ["7", "soon", "nan", "-3", formatdate(0, usegmt=True)]
    provider.script(*(provider.error(429, headers={"Retry-After": value}) for value in asked), "ok")
    Client(provider.settings(model=model, attempts=6)).ask(HELLO)
    assert waits == [7, 0, 0, 0, 0]


def test_retry_after_may_be_a_date(provider, waits):
    provider.script(
        lambda _: provider.error(503, headers={"Retry-After": formatdate(time.time() + 100)}), "ok"
    )
    Client(provider.settings()).ask(HELLO)
    assert 0 < waits[0] <= 100


def test_a_long_retry_after_goes_straight_to_the_fallback(provider, second_provider, with_fallback, waits):
    provider.script(provider.error(429, headers={"Retry-After": "3600"}))
    second_provider.script("spare")
    assert with_fallback.ask(HELLO).text == "spare"
    assert (len(provider.requests), waits) == (1, [])


def test_the_fallback_answers_and_stays_until_it_fails(provider, second_provider, with_fallback):
    provider.script(500, 429, provider.GARBAGE, "back")
    second_provider.script("one", "two", 500)
    turns = [with_fallback.ask(HELLO).turn for _ in range(3)]
    assert [(turn.reply, turn.model, turn.fallback) for turn in turns] == [
        ("one", "openai/spare", True),
        ("two", "openai/spare", True),
        ("back", "openai/scripted", False),
    ]


def test_an_outage_of_both_names_both(provider, second_provider, with_fallback):
    provider.script(402)
    second_provider.script(429)
    with pytest.raises(ProviderOutage, match=r"scripted is out of credit.*then openai/spare is rate-limited"):
        with_fallback.ask(HELLO)
    assert (len(provider.requests), len(second_provider.requests)) == (1, 3)


@pytest.mark.parametrize(
    ("status", "cause"),
    [(401, "set OPENAI_API_KEY"), (403, "API key"), (404, "unknown model"), (400, "rejected the request")],
)
def test_a_mistake_is_neither_retried_nor_hidden(provider, second_provider, with_fallback, status, cause):
    provider.script(status)
    with pytest.raises(InputError, match=cause):
        with_fallback.ask(HELLO)
    assert (len(provider.requests), second_provider.requests) == (1, [])


@pytest.mark.parametrize("status", [401, 500])
def test_an_error_is_one_line_without_the_key(provider, monkeypatch, capfd, status):
    key = "made-up-0123"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    provider.script(provider.error(status, f"Wrong key: {key}\n\x1b[2J" + "more " * 1000))
    with pytest.raises((InputError, ProviderOutage), match="Wrong key") as failure:
        Client(provider.settings()).ask(HELLO)
    assert str(failure.value).isprintable()
    assert len(str(failure.value)) < 1100
    assert key not in "".join(traceback.format_exception(failure.value))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("model", "status", "message", "fields"),
    [
        ("openai/m", 400, "This model's maximum context length is 8192 tokens.", {}),
        ("openai/m", 400, "Too much.", {"code": "context_length_exceeded"}),
        ("openai/m", 400, "request (5000 tokens) exceeds the available context size (4096 tokens)", {}),
        ("anthropic/claude-m", 400, "prompt is too long: 210000 tokens > 200000 maximum", {}),
        ("groq/m", 413, "Request too large", {}),
    ],
)
def test_a_full_context_is_told_apart(provider, model, status, message, fields):
    provider.script(provider.error(status, message, **fields))
    with pytest.raises(ContextExceeded):
        Client(provider.settings(model=model)).ask(HELLO)


def test_a_call_that_groq_cannot_parse_is_the_models_reply(provider):
    provider.script(provider.error(400, code="tool_use_failed", failed_generation="<function=oops"))
    assert Client(provider.settings(model="groq/m")).ask(HELLO).text == "<function=oops"


def test_only_the_fallback_goes_without_a_setting_that_it_lacks(provider, second_provider):
    claude, seeded = "anthropic/claude-sonnet-4-5", {"seed": 1, "temperature": 0.5}
    with pytest.raises(InputError, match="seed"):
        Client(provider.settings(model=claude, model_args=seeded)).ask(HELLO)
    second_provider.script("ok")
    Client(provider.settings(fallback=claude, fallback_api_base=second_provider.url, model_args=seeded)).ask(
        HELLO
    )
    assert provider.requests[0].body["seed"] == 1
    assert second_provider.requests[0].body["temperature"] == 0.5


def test_tokens_are_counted_and_priced_where_the_price_is_known(provider):
    provider.script("ok")
    priced = Client(provider.settings(model="gpt-4o-mini")).ask(HELLO).turn
    assert (priced.prompt_tokens, priced.completion_tokens) == (100, 10)
    assert priced.cost_usd == pytest.approx(100 * 0.15e-6 + 10 * 0.60e-6)
    assert Client(provider.settings()).ask(HELLO).turn.cost_usd is None
