"""A taskset for verifiers 0.4 that plays on `incident-env serve`. The reward is the episode's score.

verifiers pins much, so it gets a virtual environment of its own and needs nothing of ours in it.
docs/training.md has the commands.
"""

import os
from collections.abc import Iterator
from typing import Any

import httpx
import verifiers.v1 as vf
from verifiers.v1.dialects.chat import message_to_wire

__all__ = ["ChatHarness", "IncidentEnv", "IncidentTaskset"]


class IncidentData(vf.TaskData):
    url: str
    reset: dict[str, Any]


class IncidentTask(vf.Task[IncidentData]):
    """One incident, which all the rollouts of a group share."""


class IncidentConfig(vf.TasksetConfig):
    url: str = "http://127.0.0.1:8000"
    task_id: str = "easy"
    split: str = "train"
    episodes: int = 100
    first_seed: int = 0


class IncidentTaskset(vf.Taskset[IncidentTask, IncidentConfig]):
    def load(self) -> Iterator[IncidentTask]:
        config = self.config
        for seed in range(config.first_seed, config.first_seed + config.episodes):
            reset = {"task_id": config.task_id, "split": config.split, "seed": seed, "agent": "verifiers"}
            data = IncidentData(name=f"{config.task_id} seed {seed}", url=config.url, reset=reset)
            yield IncidentTask(data, config.task)


class IncidentEnvConfig(vf.EnvConfig):
    player: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())  # the default is a hosted sandbox


class IncidentEnv(vf.Env[IncidentEnvConfig]):
    async def run(self, task: IncidentTask, agents: Any) -> None:
        token = os.environ.get("INCIDENT_ENV_TOKEN")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with httpx.AsyncClient(base_url=task.data.url, headers=headers, timeout=120) as http:
            reply = await _post(http, "/reset", task.data.reset)
            session = {"session_id": reply["session_id"]}
            try:
                async with agents.player.interaction(task) as interaction:
                    while not reply["done"]:
                        turn = await interaction.turn(reply["observation"]["message"])
                        if turn.terminated:  # by a limit on turns or tokens
                            break
                        reply = await _post(http, "/step", session | {"action": turn.last_reply})
            finally:
                await http.delete("/session", params=session)
        result = reply["observation"].get("result", {"score": 0.0})
        interaction.trace.record_reward("score", result["score"])


class ChatHarness(vf.Harness[vf.HarnessConfig]):
    """One request a turn. verifiers' own `null` harness installs uv, and starts a process for each."""

    SUPPORTS_RESUME = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    async def launch(
        self, ctx: Any, trace: Any, runtime: Any, endpoint: str, secret: str, mcp_urls: Any, data: Any
    ) -> vf.ProgramResult:
        request = {"model": ctx.model, "messages": [message_to_wire(message) for message in data.prompt]}
        async with httpx.AsyncClient(headers={"Authorization": f"Bearer {secret}"}, timeout=None) as http:
            response = await http.post(f"{endpoint}/chat/completions", json=request)
        return vf.ProgramResult(int(response.is_error), "", response.text)


async def _post(http: httpx.AsyncClient, route: str, body: dict[str, Any]) -> Any:
    response = await http.post(route, json=body)
    if response.is_error:
        raise RuntimeError(f"the server refused {route}: {response.text}")
    return response.json()
