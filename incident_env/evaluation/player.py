"""One agent playing one episode, in this process or on a server."""

from asyncio import CancelledError
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from itertools import pairwise

from incident_env.episode.actions import MAX_ACTION_CHARS, Action, read_action
from incident_env.episode.agent import Agent, Observation
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.records import Record, Turn
from incident_env.episode.resolution import shows_rewards
from incident_env.errors import InputError, ProviderOutage
from incident_env.evaluation.agents import AgentFailure, describe_failure
from incident_env.evaluation.async_agents import wait_for
from incident_env.evaluation.programs.spec import ProgramSpec
from incident_env.evaluation.remote import RemoteEpisode
from incident_env.evaluation.runs import Job, Run


def play(run: Run, job: Job, on_turns: Callable[[list[Turn]], object] = lambda _: None) -> Record:
    """The unit of work. It touches no file, and raises `ProviderOutage`, `AgentFailure` or `InputError`.

    `on_turns` is told the agent's turns so far at each step: they are paid for even if the episode fails.
    """
    arguments = run.arguments.model_copy(update={"task_id": job.task_id})
    if isinstance(run.agent, ProgramSpec):
        from incident_env.evaluation.programs.player import play_program  # which loads the models' client

        record = play_program(run.agent, Episode(arguments, job.seed), run.id, job.trial)
    else:
        record = _play_agent(run, job, arguments, on_turns)
    if record.used_fallback and run.agent.fallback_label:
        record.agent = run.agent.fallback_label
    return record


def _play_agent(run: Run, job: Job, arguments: Arguments, on_turns: Callable[[list[Turn]], object]) -> Record:
    rewarded = shows_rewards(arguments)
    handbook = run.knowledge.handbook() if run.knowledge else None
    asides_by_step: list[int] = []  # how many there had been by each action
    with agents_fault("starting"):
        agent = run.agent.make(handbook, arguments.catalog)
    with _open_episode(run, arguments, job.seed) as episode:
        latest = episode.briefing
        while not episode.done:
            observation = Observation(latest.message, latest.data, latest.reward if rewarded else None)
            with agents_fault(f"step {episode.steps + 1}"):
                try:
                    action = _act(agent, observation)
                finally:  # a step that fails may have paid for asides
                    on_turns(turns_of(agent))
            asides_by_step.append(len(handbook.asides) if handbook else 0)
            latest = episode.step(action)
        record = episode.record(run.agent.label, run.id, job.trial)
    if handbook:
        record.knowledge = handbook.known
        for step, (first, end) in zip(record.steps, pairwise([0, *asides_by_step]), strict=True):
            step.asides = handbook.asides[first:end] or None
    with agents_fault("handing over its turns"):
        return _with_account(record, agent)


def _act(agent: Agent, observation: Observation) -> object:
    action = agent.act(observation)
    return _as_json_value(wait_for(action) if isinstance(action, Awaitable) else action)


def _open_episode(
    run: Run, arguments: Arguments, seed: int
) -> AbstractContextManager[Episode | RemoteEpisode]:
    if run.server:
        return closing(RemoteEpisode(run.server, arguments, seed, run.agent.label))
    return nullcontext(Episode(arguments, seed))


def _as_json_value(sent: object) -> dict[str, str] | str:
    """Whatever an agent returns, in a form that an episode reads the same here and across the wire."""
    action = read_action(sent)
    if isinstance(action, Action):
        return action.as_dict()
    return sent[: MAX_ACTION_CHARS + 1] if isinstance(sent, str) else action.text


def _with_account(record: Record, agent: Agent) -> Record:
    """Add the agent's `system_prompt` and `turns`. Attributes that only share those names are ignored."""
    if isinstance(prompt := getattr(agent, "system_prompt", None), str):
        record.system_prompt = prompt
    if turns := turns_of(agent):
        if len(turns) != len(record.steps):
            raise ValueError(f"there are {len(turns)} turns for {len(record.steps)} steps")
        record.steps = [
            step.model_copy(update=turn.model_dump(exclude_unset=True))
            for step, turn in zip(record.steps, turns, strict=True)
        ]
    return record


def turns_of(agent: Agent) -> list[Turn]:
    turns = getattr(agent, "turns", None)
    return list(turns) if isinstance(turns, list) and all(isinstance(turn, Turn) for turn in turns) else []


@contextmanager
def agents_fault(moment: str) -> Iterator[None]:
    try:
        yield
    except (ProviderOutage, InputError):
        raise
    except (Exception, SystemExit, CancelledError) as error:
        raise AgentFailure(f"{moment}: {describe_failure(error)}") from error
