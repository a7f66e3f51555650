import subprocess
import sys

import pytest

from incident_env import InputError
from incident_env.llm.client import Client
from incident_env.llm.endpoints import FALLBACK_KEY_VARIABLE, HUGGING_FACE_ROUTER, NO_KEY, endpoints
from incident_env.llm.settings import ModelSettings

HELLO = {"messages": [{"role": "user", "content": "hello"}]}

pytestmark = pytest.mark.usefixtures("no_provider_keys")


@pytest.mark.parametrize(
    ("model", "sent"), [("openai/smol", "smol"), ("smol", "smol"), ("Org/Big", "Org/Big")]
)
def test_a_local_endpoint_needs_no_key(provider, model, sent):
    provider.script("ok")
    assert Client(provider.settings(model=model)).ask(HELLO).text == "ok"
    assert provider.requests[0].body["model"] == sent


def test_the_address_may_come_from_the_environment(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    assert endpoints(ModelSettings(model="openai/m"))[0].api_base == provider.url


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("gpt-4o-mini", "set OPENAI_API_KEY"),
        ("anthropic/claude-m", "set ANTHROPIC_API_KEY"),
        ("groq/m", "set GROQ_API_KEY"),
        ("huggingface/org/m", "set HF_TOKEN"),
        ("nonesuch", "unknown model 'nonesuch'"),
    ],
)
def test_what_cannot_work_is_refused_before_any_request(model, cause):
    with pytest.raises(InputError, match=cause):
        endpoints(ModelSettings(model=model))


def test_a_pasted_key_is_trimmed_and_a_broken_one_refused(monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", " made-up\r\n")
    (endpoint,) = endpoints(ModelSettings(model="groq/m"))
    assert endpoint.key == "made-up"
    assert "made-up" not in repr(endpoint)
    monkeypatch.setenv("GROQ_API_KEY", "made\nup")
    with pytest.raises(InputError, match="GROQ_API_KEY holds a line break"):
        endpoints(ModelSettings(model="groq/m"))


@pytest.mark.parametrize(("name", "routed"), [("org/m", "org/m"), ("together/org/m", "org/m:together")])
def test_hugging_face_models_go_to_the_router(monkeypatch, name, routed):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    (endpoint,) = endpoints(ModelSettings(model=f"huggingface/{name}"))
    assert (endpoint.route, endpoint.api_base) == (f"openai/{routed}", HUGGING_FACE_ROUTER)


@pytest.mark.parametrize("fallback", ["openai/m", "m", "groq/m", "together_ai/m", "huggingface/org/m"])
def test_the_first_key_never_reaches_the_fallback(provider, second_provider, monkeypatch, fallback):
    monkeypatch.setenv("OPENAI_API_KEY", "first-key")
    second_provider.script("ok")
    Client(provider.settings(fallback=fallback, fallback_api_base=second_provider.url)).ask(HELLO)
    assert provider.requests[0].headers["authorization"] == "Bearer first-key"
    assert second_provider.requests[0].headers["authorization"] == f"Bearer {NO_KEY}"
    assert "first-key" not in repr(second_provider.requests)


def test_a_fallback_at_its_own_provider_has_its_own_key_and_address(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "first-key")
    settings = provider.settings(fallback="openai/gpt-4o")
    with pytest.raises(InputError, match=f"set {FALLBACK_KEY_VARIABLE}"):
        endpoints(settings)
    monkeypatch.setenv(FALLBACK_KEY_VARIABLE, "second-key")
    assert [(each.key, each.api_base) for each in endpoints(settings)] == [
        ("first-key", provider.url),
        ("second-key", None),
    ]


def test_two_models_of_one_provider_share_its_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    assert [each.key for each in endpoints(ModelSettings(model="gpt-4o", fallback="gpt-4o-mini"))] == [
        "key"
    ] * 2


# Any look-up or connection but the provider's is stopped before it is made, and reported.
_FRESH_PROCESS = """
import os, sys
from concurrent.futures import ThreadPoolExecutor

def only_the_provider(event, args):
    address = args[:2] if event == "socket.getaddrinfo" else args[1] if event == "socket.connect" else None
    if address not in (None, ("127.0.0.1", int(sys.argv[1]))):
        print("reached for", address, flush=True)
        os._exit(1)

sys.addaudithook(only_the_provider)
for name in [name for name in os.environ if name.startswith("LITELLM_")]:
    del os.environ[name]

import incident_agents.llm, incident_env.evaluation.export.training_file, incident_env.evaluation.llm_judge
from incident_env.llm.client import Client
from incident_env.llm.settings import ModelSettings

assert "litellm" not in sys.modules

def ask(model):
    settings = ModelSettings(model=model, api_base=f"http://127.0.0.1:{sys.argv[1]}/v1", attempts=1)
    return Client(settings).ask({"messages": [{"role": "user", "content": "hello"}]}).text

models = ["openai/m", "anthropic/claude-m", "groq/m", "huggingface/meta-llama/Llama-3.1-8B-Instruct"] * 2
print(*ThreadPoolExecutor(len(models)).map(ask, models))
"""


@pytest.mark.integration
def test_litellm_loads_late_from_many_threads_and_reaches_only_the_provider(provider):
    provider.script("ok")
    command = [sys.executable, "-c", _FRESH_PROCESS, str(provider.server_port)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["ok"] * 8, done.stdout + done.stderr
