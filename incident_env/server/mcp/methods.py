"""The Model Context Protocol's methods, whichever transport carries them."""

from dataclasses import dataclass
from importlib import metadata

from incident_env.catalog.actions import ACTION_TYPES, SHELL
from incident_env.catalog.loader import open_catalog
from incident_env.episode.records import Result
from incident_env.episode.resolution import shows_rewards
from incident_env.errors import unknown_name
from incident_env.llm.manual import system_prompt
from incident_env.llm.replies import one_line
from incident_env.server.mcp.clients import McpClient
from incident_env.server.mcp.json_rpc import INVALID_PARAMS, METHOD_NOT_FOUND, Failure, Json
from incident_env.server.mcp.monitoring import MONITORING_TOOLS, command_for
from incident_env.server.mcp.tools import BRIEFING, START, action_tools, briefing_tool, start_tool, tools_for
from incident_env.server.messages import Grade
from incident_env.server.refusal import Reason, Refusal
from incident_env.server.routes.about import NAME
from incident_env.server.sessions.registry import Sessions
from incident_env.server.sessions.reset import ResetRequest
from incident_env.server.sessions.session import Session

PROTOCOL_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")

_MAX_NAME_CHARS = 100
_INSTRUCTIONS = (
    "You are on call for a simulated system of microservices. Call {} first, then investigate, repair, "
    "and name the cause with declare_rca. Each of those calls is one of a limited number of steps."
)


@dataclass(frozen=True)
class McpMethods:
    sessions: Sessions
    client: McpClient

    async def __call__(self, method: str, params: Json) -> Json:
        match method:
            case "initialize":
                return self._initialize(params)
            case "ping":
                return {}
            case "tools/list":
                return {"tools": self._tools()}
            case "tools/call":
                return await self._call(params.get("name"), params.get("arguments") or {})
        raise Failure(METHOD_NOT_FOUND, "the methods are initialize, ping, tools/list and tools/call")

    def _initialize(self, params: Json) -> Json:
        asked, host = params.get("protocolVersion"), params.get("clientInfo")
        if isinstance(host, dict) and isinstance(host.get("name"), str):
            self.client.fields.setdefault("agent", f"mcp:{one_line(host['name'], _MAX_NAME_CHARS)}")
        return {
            "protocolVersion": asked if asked in PROTOCOL_VERSIONS else PROTOCOL_VERSIONS[-1],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": NAME, "version": metadata.version(NAME)},
            "instructions": _INSTRUCTIONS.format(BRIEFING if self.client.bound else START),
        }

    def _tools(self) -> list[Json]:
        """They stay the same for as long as the client lasts, since many hosts ask only once."""
        if self.client.bound:
            return [
                briefing_tool(),
                *action_tools(self._playing().opening.briefing["observation"]["data"]),
            ]
        catalog, request = open_catalog(self.sessions.settings.catalog), ResetRequest.read(self.client.fields)
        tasks = [catalog.task(request.task_id)] if "task_id" in self.client.fields else catalog.tasks()
        start = start_tool(self._choices(), [task.id for task in tasks])
        return [start, briefing_tool(), *tools_for(tasks, shell=request.interface == SHELL)]

    def _choices(self) -> list[str]:
        """An agent that is set a task cannot choose the seed either, or it could replay one that it knows."""
        fields = self.client.fields
        return [] if "task_id" in fields else ["task_id"] if "seed" in fields else ["task_id", "seed"]

    async def _call(self, name: object, arguments: object) -> Json:
        if not (isinstance(name, str) and isinstance(arguments, dict)):
            raise Failure(INVALID_PARAMS, "tools/call takes a tool's `name`, and `arguments` as an object")
        names = [*(() if self.client.bound else [START]), BRIEFING, *ACTION_TYPES, *MONITORING_TOOLS]
        if name not in names:
            raise Failure(INVALID_PARAMS, unknown_name("tool", name[:_MAX_NAME_CHARS], names))
        try:
            if name == START:
                async with self.client.starting:  # or two calls at once would open two incidents
                    await self._start(arguments)
            if name in (START, BRIEFING):
                await self.sessions.settle(self._playing().id)  # It tells how many steps are used.
                return _briefing(self._playing())
            if name in MONITORING_TOOLS:
                name, arguments = SHELL, {"command": command_for(name, arguments)}
            return await self._step(name, arguments)
        except Refusal as refusal:  # as a result, which a host shows to its model where it hides an error
            return _result(str(refusal), None, failed=True)

    async def _start(self, arguments: Json) -> None:
        client, choices = self.client, self._choices()
        if self.sessions.is_playing(client.session_id):  # or an agent could drop the hard ones unrecorded
            raise Refusal(
                Reason.OUT_OF_TURN, f"an incident is open: see {BRIEFING}, and end it with declare_rca"
            )
        if not arguments.keys() <= set(choices):
            raise Refusal(Reason.INVALID, f"{START} takes {' and '.join(choices) or 'no arguments'} here")
        fields = client.fields | arguments
        if "seed" in client.fields:
            fields["seed"] += client.started
        client.session_id = (await self.sessions.reset(fields))["session_id"]
        client.started += 1

    def _playing(self) -> Session:
        if not (self.client.bound or self.sessions.is_playing(self.client.session_id)):
            raise Refusal(Reason.NO_SESSION, f"no incident is open: call {START}")
        return self.sessions.playing(self.client.session_id or "")

    async def _step(self, name: str, arguments: Json) -> Json:
        rewarded = shows_rewards(self._playing().opening.arguments)
        fields = {key: value for key, value in arguments.items() if key.strip().lower() != "action_type"}
        reply = await self.sessions.step(self.client.session_id or "", fields | {"action_type": name})
        seen, done = reply["observation"], reply["done"]
        told = {"data": seen["data"], "step": seen["step"], "max_steps": seen["max_steps"], "done": done}
        footer = f"Step {seen['step']} of {seen['max_steps']}."
        if rewarded:
            told["reward"] = reply["reward"]
            footer += f" Reward: {reply['reward']:+.2f}."
        if done:
            footer += " The episode is over."
        if done and not self.client.bound:
            told["result"] = seen["result"]
            footer += f" {_verdict(seen['result'])}"
        failed = "error" in seen["data"] or bool(seen["data"].get("exit_status"))
        return _result(f"{seen['message']}\n\n{footer}", told, failed)


def _briefing(session: Session) -> Json:
    seen = session.opening.briefing["observation"]
    manual = system_prompt(seen["data"], "tools", shows_rewards(session.opening.arguments))
    told = {"data": seen["data"], "step": session.steps, "max_steps": session.max_steps}
    return _result(f"{seen['message']}\n\n{manual}", told | {"done": False, "manual": manual})


def _verdict(grade: Grade) -> str:
    score = f"Score: {grade['score']:.2f}."
    if "causes" not in grade:
        return score
    causes = " and ".join(cause.in_words() for cause in Result.model_validate(grade).causes)
    return f"{score} The cause was {causes}." if causes else f"{score} It was a false alarm."


def _result(text: str, structured: Json | None, failed: bool = False) -> Json:
    result = {"content": [{"type": "text", "text": text}], "isError": failed}
    return result | {"structuredContent": structured} if structured else result
