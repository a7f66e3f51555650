"""An agent that asks a language model for each action."""

from incident_env.episode.actions import Action, Unreadable, read_action
from incident_env.episode.agent import Observation
from incident_env.episode.records import Turn
from incident_env.llm.client import Client
from incident_env.llm.conversation import Conversation
from incident_env.llm.exchange import ContextExceeded, Reply
from incident_env.llm.replies import read_json
from incident_env.llm.settings import ModelSettings


class LLMAgent:
    """Plays one episode. `act` raises `ProviderOutage` or `InputError` when no model can be asked."""

    def __init__(self, settings: ModelSettings) -> None:
        self.system_prompt = ""  # known once the briefing is
        self.turns: list[Turn] = []
        self._settings = settings
        self._client = Client(settings)
        self._conversation: Conversation | None = None
        self._unanswered: Action | Unreadable | None = None

    def act(self, observation: Observation) -> object:
        reply = self._ask(self._hear(observation))
        action, reasoning = _read(reply)
        self.turns.append(
            reply.turn.model_copy(update={"reasoning": reply.turn.reasoning or reasoning or None})
        )
        self._unanswered = read_action(action)
        return self._unanswered.as_dict() if isinstance(self._unanswered, Action) else action

    def _hear(self, observation: Observation) -> Conversation:
        if self._conversation is None:
            rewards = observation.reward is not None
            self._conversation = Conversation(
                observation.message, observation.data, self._settings.mode, rewards
            )
            self.system_prompt = self._conversation.system_prompt
        elif self._unanswered is not None:  # else the last `act` failed, and has heard this already
            self._conversation.add(self._unanswered, observation.message, observation.reward)
            self._unanswered = None
        return self._conversation

    def _ask(self, conversation: Conversation) -> Reply:
        while conversation.history_chars() > self._settings.history_chars and conversation.shorten():
            pass
        while True:
            try:
                return self._client.ask(conversation.request())
            except ContextExceeded:
                if not conversation.shorten():
                    raise


def _read(reply: Reply) -> tuple[object, str]:
    """The action and its reasoning. A reply with no JSON stays text, for the environment to mark."""
    if reply.call is None:
        fields, reasoning = read_json(reply.text, "action_type")
        return fields or reply.text, reasoning
    name, arguments = reply.call
    fields = read_json(arguments, "target").value
    if fields is None and arguments.strip() not in ("", "{}"):
        return f"{name}({arguments})", reply.text.strip()
    return {**(fields or {}), "action_type": name}, reply.text.strip()
