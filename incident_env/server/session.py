"""One client's episode, and all that the client is told about it."""

from dataclasses import dataclass
from typing import cast

from incident_env.episode.episode import Episode, Transition
from incident_env.episode.records import Record, Result
from incident_env.server.messages import Grade, IncidentObservation, IncidentState, Reply

# What a private record keeps. Listing this, not what it loses, keeps a field that records gain later private.
_OPEN_FIELDS = {
    *(
        "format",
        "world_version",
        "run_id",
        "task_id",
        "topology",
        "split",
        "seed",
        "trial",
        "agent",
        "arguments",
    ),
    *("briefing", "briefing_data", "total_reward", "final_score", "rca_correct"),
}
_OPEN_STEP_FIELDS = {"step", "action", "format_error", "observation", "data", "reward"}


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

    def finished(self, record: Record) -> Finished:
        shown = _without_answers(record) if self.private else record
        return Finished(self.state(), self._grade(record.result), shown.model_dump_json().encode())

    def _grade(self, result: Result) -> Grade:
        return cast(Grade, result.model_dump(exclude={"causes"} if self.private else None))


def _without_answers(record: Record) -> Record:
    """Still a record, with its causes emptied. So are health and the judge's notes, which point at them."""
    unjudged = {"health": {}, "judge_score": 0.0, "judge_feedback": ""}
    return Record.model_validate(
        {
            **record.model_dump(include=_OPEN_FIELDS),
            "steps": [step.model_dump(include=_OPEN_STEP_FIELDS) | unjudged for step in record.steps],
            "result": record.result.model_copy(update={"causes": []}),
            "health": {},
            "judge": "withheld",
            "withheld": True,
        }
    )
