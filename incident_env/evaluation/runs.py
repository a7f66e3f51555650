"""What is to be played: a run, which is who plays under what conditions, and its jobs."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.records import run_id
from incident_env.evaluation.agents import AgentSpec
from incident_env.evaluation.remote import Server
from incident_env.knowledge.folders import Knowledge
from incident_env.llm.settings import ModelSettings


class Job(NamedTuple):
    """One episode of a run. Resuming matches records on this."""

    task_id: str
    seed: int
    trial: int = 0

    def __str__(self) -> str:
        return f"{self.task_id} seed {self.seed}" + (f" trial {self.trial}" if self.trial else "")


@dataclass(frozen=True)
class Run:
    """With a `Job`, all that it takes to play an episode. Both can be pickled for another process."""

    id: str
    agent: AgentSpec
    arguments: Arguments  # each job puts in its own task
    judge: ModelSettings | None
    server: Server | None
    knowledge: Knowledge | None = None

    @classmethod
    def of(
        cls,
        agent: AgentSpec,
        arguments: Arguments,
        judge: ModelSettings | None = None,
        server: Server | None = None,
        knowledge: Knowledge | None = None,
    ) -> Self:
        # Where episodes are played decides nothing, and a catalogue counts by its content, not its place.
        digest = open_catalog(arguments.catalog).digest()
        conditions = arguments.recorded() | {"task_id": None, "catalog": digest}
        if server and server.has_private_test_set(digest) and arguments.split == "test":
            conditions["salt_hash"] = server.url  # the nearest that we have to the salt which it keeps
        id_of = partial(
            run_id, agent=agent.identity(), arguments=conditions, judge=judge and judge.identity()
        )
        if knowledge is None:
            return cls(id_of(), agent, arguments, judge, server)
        # A run's own notes must not make it another run, or it could never be resumed.
        for earlier_id, as_it_began in () if knowledge.frozen else knowledge.beginnings():
            if id_of(knowledge=as_it_began.identity()) == earlier_id:
                return cls(earlier_id, agent, arguments, judge, server, as_it_began)
        return cls(id_of(knowledge=knowledge.identity()), agent, arguments, judge, server, knowledge)

    @property
    def learning(self) -> Knowledge | None:
        """Its knowledge, unless that is frozen."""
        return self.knowledge if self.knowledge and not self.knowledge.frozen else None

    @property
    def judge_model(self) -> str | None:
        return self.judge.model if self.judge else None

    @property
    def models(self) -> list[str]:
        """Those that it may ask: the player, the fallback and the judge."""
        player = self.agent.settings
        named = [player.model, player.fallback, self.judge_model] if player else [self.judge_model]
        return [model for model in dict.fromkeys(named) if model]
