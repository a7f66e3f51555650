import pytest

from incident_env import InputError
from incident_env.llm.settings import ModelSettings
from incident_env.rules import table


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"model": " "}, "model"),
        ({"mode": "xml"}, "mode"),
        ({"api_base": "localhost:8080"}, "must be a URL"),
        ({"api_base": "http://127.0.0.1:port"}, "api_base"),
        ({"api_base": "http://me:hunter2@127.0.0.1/v1"}, "no password"),
        ({"model_args": {"api_key": "hunter2"}}, "keys are read from the environment"),
        ({"model_args": {"extra_headers": {"Authorization": "hunter2"}}}, "not a sampling setting"),
        ({"model_args": {"mock_response": "{}"}}, "not a sampling setting"),
        ({"fallback_api_base": "http://127.0.0.1/v1"}, "no model"),
        ({"attempts": 0}, "attempts"),
        ({"timeout_s": float("nan")}, "timeout_s"),
    ],
)
def test_bad_settings_are_refused_without_echoing_a_secret(given, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        ModelSettings.parse(**{"model": "m"} | given)
    assert "hunter2" not in str(refusal.value)


def test_an_address_may_be_pasted_whole():
    settings = ModelSettings(model="m", api_base=" http://127.0.0.1:1/v1/chat/completions/")
    assert settings.api_base == "http://127.0.0.1:1/v1"


def test_identity_follows_what_decides_results(monkeypatch):
    def identity(**changes):
        return ModelSettings(**{"model": "m"} | changes).identity()

    plain = identity()
    assert identity(timeout_s=1, attempts=1, fallback="other") == plain
    assert identity(model="n") != plain
    assert identity(mode="tools") != plain
    assert identity(model_args={"max_tokens": 9}) != plain
    monkeypatch.setattr(table, "WEAK_SIGNAL", 0.06)
    assert identity() != plain
