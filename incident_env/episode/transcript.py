"""What an episode keeps as it goes, to make its record from at the end."""

import marshal
from typing import NamedTuple

from incident_env.episode import records
from incident_env.episode.actions import Action, Unreadable
from incident_env.episode.arguments import Arguments
from incident_env.episode.judge import Deed, judge
from incident_env.episode.records import Record, Result, Status, StepRecord
from incident_env.episode.transition import Transition
from incident_env.incidents.scene import Scene
from incident_env.rules.ledger import Event
from incident_env.telemetry.vitals import status


class _Shown(NamedTuple):
    tick: int
    message: str
    data: bytes  # marshalled: a compact copy that is quick to make, and that the agent cannot change
    reward: float


class Transcript:
    def __init__(self, scene: Scene, briefing: Transition) -> None:
        self._scene = scene
        self._shown: list[_Shown] = []
        self._played: list[tuple[Action | Unreadable, Event]] = []
        self._keep(briefing)

    def add(self, action: Action | Unreadable, event: Event, transition: Transition) -> None:
        self._played.append((action, event))
        self._keep(transition)

    def _keep(self, transition: Transition) -> None:
        self._shown.append(
            _Shown(self._scene.tick, transition.message, marshal.dumps(transition.data), transition.reward)
        )

    def record(
        self, arguments: Arguments, seed: int, result: Result, agent: str, run_id: str | None, trial: int
    ) -> Record:
        health = [self._health(shown.tick) for shown in self._shown]
        deeds = [
            Deed(action, event, isinstance(action, Action) and before.get(action.target) != "healthy")
            for (action, event), before in zip(self._played, health, strict=False)
        ]
        briefing, *shown = self._shown
        steps = [
            StepRecord(
                step=index + 1,
                action=action.text if isinstance(action, Unreadable) else action.as_dict(),
                format_error=isinstance(action, Unreadable),
                observation=shown[index].message,
                data=marshal.loads(shown[index].data),
                reward=shown[index].reward,
                judge_score=verdict.score,
                judge_feedback=verdict.feedback,
                health=health[index + 1],
            )
            for index, ((action, _), verdict) in enumerate(
                zip(self._played, judge(deeds, result), strict=True)
            )
        ]
        shared = arguments.recorded() | {"task_id": None, "max_steps": None}  # a run may span tasks
        return Record(
            run_id=run_id or records.run_id(agent=agent, arguments=shared),
            task_id=arguments.task_id,
            split=arguments.split,
            seed=seed,
            trial=trial,
            agent=agent,
            arguments=arguments.recorded(),
            briefing=briefing.message,
            briefing_data=marshal.loads(briefing.data),
            health=health[0],
            steps=steps,
            total_reward=round(sum(step.reward for step in steps), 6),
            final_score=result.score,
            rca_correct=result.rca_correct,
            result=result,
        )

    def _health(self, tick: int) -> dict[str, Status]:
        return {
            name: status(self._scene, component, tick)
            for name, component in self._scene.system.components.items()
        }
