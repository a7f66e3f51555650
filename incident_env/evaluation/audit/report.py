"""What an audit found."""

from dataclasses import asdict, dataclass, field
from typing import Any

from incident_env.episode.arguments import Arguments
from incident_env.evaluation.audit.limits import Check, average_score, breaches
from incident_env.evaluation.audit.playing import TaskAudit
from incident_env.evaluation.audit.rewards import RewardAudit, reward_breaches
from incident_env.version import WORLD_VERSION


@dataclass(frozen=True)
class AuditReport:
    arguments: Arguments  # but for the task
    agents: list[str]
    episodes: int
    tasks: dict[str, TaskAudit]
    held: dict[str, TaskAudit]  # those that the limits apply to
    rewards: dict[str, RewardAudit] = field(default_factory=dict)

    @property
    def breaches(self) -> list[Check]:
        return breaches(self.held) + reward_breaches(self.rewards)

    @property
    def averages(self) -> dict[str, float]:
        """Each agent's score over the tasks that are held, if any is."""
        return {agent: average_score(agent, self.held) for agent in self.agents if self.held}

    def as_json(self) -> dict[str, Any]:
        return {
            "world_version": WORLD_VERSION,
            "arguments": {
                name: each for name, each in self.arguments.recorded().items() if name != "task_id"
            },
            "episodes": self.episodes,
            "tasks": {
                task: asdict(audit) | {"held": task in self.held} for task, audit in self.tasks.items()
            },
            "averages": self.averages,
            "rewards": {task: asdict(audit) for task, audit in self.rewards.items()},
            "breaches": [check._asdict() for check in self.breaches],
        }
