"""One client's episode, and all that the client is told about it."""

from dataclasses import dataclass
from typing import cast

from incident_env.episode.episode import Episode
from incident_env.episode.records import Result
from incident_env.episode.trajectories import line_of
from incident_env.episode.transition import Transition
from incident_env.server.messages import Grade, IncidentObservation, IncidentState, Reply


@dataclass(frozen=True, slots=True)
class Finished:
    """What is kept of a session once its episode, which is far larger, has been let go."""

    state: IncidentState
    grade: Grade
    record_json: bytes


@dataclass(frozen=True, slots=True)
class Session:
    episode: Episode
    episode_id: str | None
    agent: str
    private: bool  # whether the causes stay secret after the end too

    def reply(self, transition: Transition) -> Reply:
        observation: IncidentObservation = {
            "message": transition.message,
            "alert": self.episode.alert,
            "step": transition.step,
            "max_steps": self.episode.max_steps,
            "data": transition.data,
        }
        if transition.result is not None:
            observation["result"] = self._grade(transition.result)
        return {"observation": observation, "reward": transition.reward, "done": "result" in observation}

    def state(self) -> IncidentState:
        state: IncidentState = {
            "episode_id": self.episode_id,
            "step_count": self.episode.steps,
            "max_steps": self.episode.max_steps,
            "done": self.episode.done,
        }
        if self.episode.done:
            state["task_id"] = self.episode.arguments.task_id
            state["seed"] = self.episode.seed
        return state

    def finished(self, line: bytes) -> Finished:
        assert self.episode.result, "only a finished episode has a line"
        shown = line_of(self.episode.record(self.agent).without_answers()) if self.private else line
        return Finished(self.state(), self._grade(self.episode.result), shown)

    def _grade(self, result: Result) -> Grade:
        return cast(Grade, result.model_dump(exclude={"causes"} if self.private else None))
