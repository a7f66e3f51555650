"""An episode that keeps what happens in it. A server records every one, and a replay doubles the work."""

from incident_env.episode import records
from incident_env.episode.actions import Action, Unreadable
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode, Transition
from incident_env.episode.recording import Played, health_of, step_records
from incident_env.episode.records import Record
from incident_env.rules.ledger import Event


class WitnessedEpisode(Episode):
    """Its record shares the data of its transitions, so whoever is given those must not change them."""

    def __init__(self, arguments: Arguments, seed: int) -> None:
        super().__init__(arguments, seed)
        self._first_health = health_of(self._sandbox.scene)
        self._played: list[Played] = []

    def record(self, agent: str, run_id: str | None = None, trial: int = 0) -> Record:
        if self.result is None:
            return super().record(agent, run_id, trial)  # which refuses
        steps = step_records(self._played, self._first_health, self.result)
        arguments = self.arguments.recorded()
        of_run = arguments | {"task_id": None, "max_steps": None}
        return Record(
            run_id=run_id or records.run_id(agent=agent, arguments=of_run),
            task_id=self.arguments.task_id,
            topology=self._topology,
            unseen=self._unseen,
            split=self.arguments.split,
            seed=self.seed,
            trial=trial,
            agent=agent,
            arguments=arguments,
            briefing=self.briefing.message,
            briefing_data=self.briefing.data,
            health=self._first_health,
            steps=steps,
            total_reward=round(sum(step.reward for step in steps), 6),
            final_score=self.result.score,
            rca_correct=self.result.rca_correct,
            result=self.result,
        )

    def _take(self, action: Action | Unreadable) -> tuple[Transition, Event]:
        transition, event = super()._take(action)
        self._played.append(Played(action, transition, event, health_of(self._sandbox.scene)))
        return transition, event
