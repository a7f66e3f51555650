"""A task for Inspect AI, on `ChatEnv`. Its score is the episode's.

inspect eval examples/adapters/inspect_task.py --model MODEL -T task_id=medium -T episodes=20
"""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageTool, get_model, messages_from_openai
from inspect_ai.scorer import Score, mean, scorer, stderr
from inspect_ai.solver import solver
from inspect_ai.tool import ToolInfo

from incident_env import ChatEnv

FIGURES = ("score", "success", "recovered")


@task
def incidents(
    task_id: str = "medium", split: str = "test", episodes: int = 20, first_seed: int = 0, **more: Any
) -> Any:
    """`more` are `ChatEnv`'s other arguments, such as `mode`, `prompt` and `record`."""
    arguments = {"agent": "inspect", **more, "task_id": task_id, "split": split}
    ChatEnv(**arguments)  # A wrong argument fails here, and not in every sample.
    seeds = range(first_seed, first_seed + episodes)
    samples = [Sample(f"{task_id}, seed {seed}", id=str(seed)) for seed in seeds]
    return Task(dataset=samples, solver=on_call(arguments), scorer=episode_result())


@solver
def on_call(arguments: dict[str, Any]) -> Any:
    async def solve(state: Any, generate: Any) -> Any:
        env = ChatEnv(**arguments)
        state.messages = await messages_from_openai(env.reset(seed=int(state.sample_id)))
        tools, done = [ToolInfo(**tool["function"]) for tool in env.tools], False
        while not done:
            state.output = await get_model().generate(state.messages, tools)
            reply = state.output.message
            answers, _, done, info = env.step(_as_openai(reply))
            state.store.set("result", info.get("result"))  # first, as a further message may be over a limit
            state.messages += [reply, *await _as_inspect(answers, reply)]
        return state

    return solve


@scorer(metrics={name: [mean(), stderr()] for name in FIGURES})
def episode_result() -> Any:
    async def score(state: Any, target: Any) -> Any:
        """An episode that one of Inspect's limits has cut short scores 0."""
        result = state.store.get("result") or {}
        return Score(value={name: float(result.get(name, 0)) for name in FIGURES}, metadata=result)

    return score


def _as_openai(reply: ChatMessageAssistant) -> dict[str, Any]:
    """Inspect's own converter would hide arguments that it could not parse, which must cost a step."""
    calls = [
        {
            "id": call.id,
            "function": {
                "name": call.function,
                "arguments": "unreadable" if call.parse_error else call.arguments,
            },
        }
        for call in reply.tool_calls or ()
    ]
    return {"role": "assistant", "content": reply.text, "tool_calls": calls}


async def _as_inspect(answers: list[dict[str, Any]], reply: ChatMessageAssistant) -> Any:
    """Some providers need each answer to name its tool."""
    if not reply.tool_calls:
        return await messages_from_openai(answers)
    return [
        ChatMessageTool(content=answer["content"], tool_call_id=call.id, function=call.function)
        for answer, call in zip(answers, reply.tool_calls, strict=True)
    ]
