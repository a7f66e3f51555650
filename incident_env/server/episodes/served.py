"""An episode as the server uses it. Its methods take and give only values that can go to another process."""

from typing import TYPE_CHECKING, Any, NamedTuple, cast

from incident_env.episode.actions import GIVE_UP
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.records import Record, Result
from incident_env.episode.trajectories import line_of, line_of_fields
from incident_env.episode.transition import Transition
from incident_env.errors import EpisodeOver
from incident_env.server.clients.messages import Answer, Asked, Stream
from incident_env.server.messages import Grade, IncidentObservation, Reply
from incident_env.server.refusal import Reason, Refusal

if TYPE_CHECKING:
    from incident_env.server.clients.answering import Clients


class Opening(NamedTuple):
    arguments: Arguments  # with the task's defaults filled in
    seed: int
    briefing: Reply


class Ending(NamedTuple):
    line: bytes  # of the trajectory file
    grade: Grade
    shown_line: bytes  # to the client


class ServedEpisode:
    def __init__(self, episode: Episode, *, private: bool, on_callers_clock: bool = False) -> None:
        self.episode = episode
        self._private = private  # whether the causes stay secret after the end too
        self._on_callers_clock = on_callers_clock  # whether actions and observations are too
        self._clients: Clients | None = None

    def opening(self) -> Opening:
        return Opening(self.episode.arguments, self.episode.seed, self._reply(self.episode.briefing))

    def step(self, action: object) -> Reply:
        action = self._real_clients().meant(action) if self._on_callers_clock else action
        return self._reply(self.episode.step(action))

    def answer(self, asked: Asked) -> Answer:
        try:
            return self._real_clients().answer(asked)
        except EpisodeOver:
            cause = f"the episode is over: all {self.episode.steps} steps are used"
            raise Refusal(Reason.OUT_OF_TURN, cause) from None

    def more(self, stream: Stream) -> Answer:
        return self._real_clients().more(stream)

    def _real_clients(self) -> "Clients":
        from incident_env.server.clients.answering import Clients  # which loads a cluster's code

        self._clients = self._clients or Clients(self.episode)
        return self._clients

    def settle(self) -> None:
        """Count a real client's latest command as over, which may end the episode."""
        self.episode.close_step()

    def give_up(self) -> None:
        self.episode.step({"action_type": GIVE_UP})

    def ending(self, agent: str, attempt: dict[str, Any] | None) -> Ending:
        assert self.episode.result, "only a finished episode has a record"
        fields = self.episode.record_fields(agent)
        line = line_of_fields(fields | {"attempt": attempt} if attempt else fields)
        shown = line_of(Record.model_validate(fields).without_answers()) if self._private else line
        return Ending(line, self._grade(self.episode.result), shown)

    def _reply(self, transition: Transition) -> Reply:
        observation: IncidentObservation = {
            "message": transition.message,
            "alert": self.episode.alert,
            "step": transition.step,
            "max_steps": self.episode.max_steps,
            "data": transition.data,
        }
        if self._on_callers_clock:
            observation = self._real_clients().told(observation)
        if transition.result is not None:
            observation["result"] = self._grade(transition.result)
        return {"observation": observation, "reward": transition.reward, "done": "result" in observation}

    def _grade(self, result: Result) -> Grade:
        if self._private:
            return cast(Grade, result.without_answers().model_dump(exclude={"causes"}))
        return cast(Grade, result.model_dump())
