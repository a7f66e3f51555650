"""From the flags of `learn` to models, prices and texts."""

import logging
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from incident_env.cli.eval.choices import stated_price
from incident_env.errors import InputError, unknown_name
from incident_env.evaluation.costs.budget import require_prices
from incident_env.evaluation.costs.prices import Prices, listed_prices
from incident_env.files import FileError, read_text
from incident_env.knowledge.confined_files import unix_lines
from incident_env.knowledge.credentials import secret_in
from incident_env.learning.settings import MODEL_FREE, ROLES, LearningSettings
from incident_env.llm.settings import ModelSettings

MAX_DOCUMENTATION_CHARS = 20_000  # in all, since it is part of the curriculum's prompt
MAX_LOG_CHARS = 50_000

_LOOPBACK = ("localhost", "127.0.0.1", "::1")

_log = logging.getLogger(__name__)


def models_of(
    usual: str | None, roles: list[str], addresses: list[str], **shared: object
) -> dict[str, object]:
    """`roles` are ROLE=MODEL, and `addresses` [ROLE=]URL."""
    names = dict.fromkeys(ROLES, usual or MODEL_FREE) | dict(_for_role("--role", each) for each in roles)
    own = dict(_for_role("--api-base", each) for each in addresses if "=" in each.partition("/")[0])
    common = next((each for each in addresses if "=" not in each.partition("/")[0]), None)
    asked = {role: name for role, name in names.items() if name.lower() != MODEL_FREE}
    if not asked and (addresses or any(shared.values())):
        raise InputError("the flags for a model need --model or --role")
    models = {
        role: ModelSettings.parse(model=name, api_base=own.get(role, common), **shared)
        for role, name in asked.items()
    }
    if any(each.mode == "tools" for each in models.values()):
        raise InputError("--mode is json or schema here")
    return dict(models)


def _for_role(flag: str, pair: str) -> tuple[str, str]:
    role, _, value = (part.strip() for part in pair.partition("="))
    if role.lower() not in ROLES:
        raise InputError(f"{flag}: {unknown_name('role', role, ROLES)}")
    if not value:
        raise InputError(f"{flag} {role} needs a value after '='")
    return role.lower(), value


def prices_of(settings: LearningSettings, stated: list[str]) -> Prices:
    """--max-cost needs every model's price. Only its default lets a model on this machine go without."""
    models = list(dict.fromkeys(each.model for each in settings.models.values()))
    if stated and not models:
        raise InputError("--price needs --model or --role")
    given = dict(stated_price(text, models) for text in stated)
    prices = Prices(given, listed_prices(model for model in models if model not in given))
    capped = "max_cost" in settings.model_fields_set
    metered = {each.model for each in settings.models.values() if capped or not _is_local(each)}
    require_prices(sorted(metered), prices)
    for model in models:
        if prices.of(model) is None:
            _log.warning("warning: %s has no known price, so --max-cost leaves it out: see --price", model)
    return prices


def _is_local(model: ModelSettings) -> bool:
    return urlsplit(model.api_base or "").hostname in _LOOPBACK


def documentation_in(paths: list[Path]) -> str:
    text = "\n\n".join(_text(path, MAX_DOCUMENTATION_CHARS) for path in paths)
    if len(text) > MAX_DOCUMENTATION_CHARS:
        raise InputError(f"--docs may have at most {MAX_DOCUMENTATION_CHARS:,} characters in all")
    return text


def logs_in(paths: list[Path]) -> list[tuple[str, str]]:
    return [(path.name.encode(errors="replace").decode(), _text(path, MAX_LOG_CHARS)) for path in paths]


def _text(path: Path, max_chars: int) -> str:
    text = unix_lines(read_text(path)).rstrip()
    if not text or "\0" in text:
        raise FileError(path, None, "it is not a text file" if text else "it is empty")
    if len(text) > max_chars:
        raise FileError(path, None, f"it may have at most {max_chars:,} characters")
    return "\n".join(_lines_without_secrets(path, text)).strip()


def _lines_without_secrets(path: Path, text: str) -> Iterator[str]:
    """What is read here goes on to a provider, the journal and the skills."""
    for number, line in enumerate(text.split("\n"), 1):
        if kind := secret_in(line):
            _log.warning("warning: %s:%d: left out, since it seems to have %s", path, number, kind)
        else:
            yield line
