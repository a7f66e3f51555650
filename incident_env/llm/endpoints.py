"""Where a model's requests go, and which key goes with them."""

import os
from dataclasses import dataclass, field

from incident_env.errors import InputError
from incident_env.llm.litellm_import import load_litellm
from incident_env.llm.settings import ModelSettings

HUGGING_FACE_ROUTER = "https://router.huggingface.co/v1"
FALLBACK_KEY_VARIABLE = "INCIDENT_ENV_FALLBACK_API_KEY"

# Given no key at all, litellm looks for one itself, and for many providers it settles on OPENAI_API_KEY.
NO_KEY = "no-key"

_KEY_REQUIRED = ("openai", "anthropic", "groq", "huggingface")
_CLAUDE_HOSTS = ("bedrock", "vertex_ai", "azure_ai", "openrouter", "litellm_proxy")


@dataclass(frozen=True)
class Endpoint:
    model: str  # as the user named it
    route: str  # as litellm is told
    api_base: str | None
    key: str | None = field(repr=False)  # None leaves it to litellm, as for a cloud's own credentials
    key_variable: str
    is_fallback: bool

    @property
    def needs_cache_marks(self) -> bool:
        """Claude caches only what a request marks, whoever serves it. Other models cache by themselves."""
        provider, _, name = self.route.partition("/")
        return provider == "anthropic" or (provider in _CLAUDE_HOSTS and "claude" in name.lower())


def endpoints(settings: ModelSettings) -> list[Endpoint]:
    """The model's endpoint, then the fallback's if there is one. Nothing is sent to either."""
    first = _endpoint(settings.model, settings.api_base)
    if settings.fallback is None:
        return [first]
    provider, _ = _split(settings.model, settings.api_base)
    fallback_provider, _ = _split(settings.fallback, settings.fallback_api_base)
    # Two servers that speak one protocol would read the same variable, and the key in it is the first one's.
    would_share = provider == fallback_provider and settings.api_base != settings.fallback_api_base
    variable = FALLBACK_KEY_VARIABLE if would_share or os.environ.get(FALLBACK_KEY_VARIABLE) else None
    return [first, _endpoint(settings.fallback, settings.fallback_api_base, variable, is_fallback=True)]


def _endpoint(
    model: str, api_base: str | None, variable: str | None = None, is_fallback: bool = False
) -> Endpoint:
    provider, name = _split(model, api_base)
    api_base = api_base or _address_in_environment(provider)
    variable = variable or _usual_variable(provider)
    key = _read_key(variable)
    if key is None and api_base is None and (provider in _KEY_REQUIRED or variable == FALLBACK_KEY_VARIABLE):
        raise InputError(f"{model} needs an API key: set {variable}")
    if key is None and (api_base or provider in load_litellm().openai_compatible_providers):
        key = NO_KEY
    if provider == "huggingface":
        # The router is OpenAI-compatible, and litellm's own route asks the Hub about the model at every call.
        provider, name, api_base = "openai", _router_name(name), api_base or HUGGING_FACE_ROUTER
    elif provider == "anthropic" and api_base:
        api_base = api_base.removesuffix("/v1")  # which litellm adds
    return Endpoint(model, f"{provider}/{name}", api_base, key, variable, is_fallback)


def _split(model: str, api_base: str | None) -> tuple[str, str]:
    """The provider, and its name for the model. An unknown name with an address is OpenAI-compatible."""
    litellm = load_litellm()
    prefix, _, rest = model.partition("/")
    if rest and prefix in litellm.provider_list:
        return prefix, rest
    if api_base:
        return "openai", model
    try:
        name, provider, *_ = litellm.get_llm_provider(model)
    except litellm.BadRequestError:
        raise InputError(
            f"unknown model {model!r}: write PROVIDER/MODEL, as litellm names it, or give --api-base"
        ) from None
    return provider, name


def _router_name(name: str) -> str:
    """litellm's HOST/ORG/MODEL is ORG/MODEL:HOST to the router."""
    host, _, rest = name.partition("/")
    return f"{rest}:{host}" if "/" in rest else name


def _address_in_environment(provider: str) -> str | None:
    prefix = "HF" if provider == "huggingface" else provider.upper()
    return os.environ.get(f"{prefix}_BASE_URL") or os.environ.get(f"{prefix}_API_BASE") or None


def _usual_variable(provider: str) -> str:
    """The first of the provider's variables that is set, else the one to recommend."""
    names = [f"{provider.upper()}_API_KEY", f"{provider.upper().replace('_', '')}_API_KEY"]
    if provider == "huggingface":
        names.insert(0, "HF_TOKEN")
    return next((name for name in names if os.environ.get(name)), names[0])


def _read_key(variable: str) -> str | None:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a line break or another character that no API key has")
    return key or None
