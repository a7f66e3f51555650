"""The manual that a model is given. `python -m incident_env.llm.manual > AGENT.md` writes it in full."""

from collections.abc import Mapping
from typing import Any

from incident_env.catalog.actions import ACTION_TYPES
from incident_env.catalog.loader import open_catalog
from incident_env.episode.briefing import is_raw
from incident_env.episode.records import Known
from incident_env.errors import check_name
from incident_env.llm import asides
from incident_env.llm.settings import Mode, Prompt
from incident_env.llm.templates import render
from incident_env.rules import table
from incident_env.shell.bash import screen
from incident_env.version import WORLD_VERSION

_HEADER = """\
<!-- The LLM agent's system prompt. The shell, classic tasks and rewards are told of only where they hold.
     Edit incident_env/llm/manual.md.jinja, then run: python -m incident_env.llm.manual > AGENT.md -->
"""


def system_prompt(
    briefing: Mapping[str, Any],
    mode: Mode,
    rewards: bool,
    known: Known | None = None,
    world_version: int = WORLD_VERSION,
    prompt: Prompt = "full",
) -> str:
    """The manual, then any knowledge. What changes most often comes last, for providers' prompt caches."""
    manual = _manual(briefing, mode, rewards, world_version, prompt)
    if known is None:
        return manual
    knowledge = render("knowledge", tools=known.tools, prompt=known.prompt, mode=mode, asides=asides)
    return f"{manual}\n\n{knowledge}"


def _manual(
    briefing: Mapping[str, Any], mode: Mode, rewards: bool, world_version: int, prompt: Prompt
) -> str:
    """As it holds for one episode. It is made from the briefing alone, so it knows no answer."""
    for name in briefing["action_types"]:
        check_name("action", name, ACTION_TYPES)  # It may be a newer server's, or a newer record's.
    if is_raw(briefing):
        return _raw_manual(mode, prompt)
    if prompt == "short":
        return render("short", mode=mode, rules=table)
    signatures = _signatures()
    return render(
        "manual",
        actions={name: ACTION_TYPES[name] for name in briefing["action_types"]},
        faults={name: signatures.get(name) for name in briefing["fault_types"]},
        classic=briefing["classic"],
        generated=not briefing["classic"] or "wait" in briefing["action_types"],  # the whole manual has both
        rewards=rewards,
        mode=mode,
        world_version=world_version,
        rules=table,
        shell=screen,
    )


def _raw_manual(mode: Mode, prompt: Prompt) -> str:
    from incident_env.raw import (  # No other task loads a cluster's code for its manual.
        answers,
        damage,
        steps,
    )

    name = "raw_short" if prompt == "short" else "raw"
    return render(name, mode=mode, rules=table, shell=screen, steps=steps, answers=answers, damage=damage)


def agent_md() -> str:
    everything = {"action_types": list(ACTION_TYPES), "fault_types": list(_signatures()), "classic": True}
    return f"{_HEADER}\n{system_prompt(everything, 'json', rewards=True)}\n"


def _signatures() -> dict[str, str]:
    return {mechanism.name: mechanism.signature for mechanism in open_catalog(None).mechanisms()}


if __name__ == "__main__":
    print(agent_md(), end="")
