"""An agent that asks a language model for each action."""

from incident_env import Handbook, ModelChat, ModelSettings, Observation


class LLMAgent:
    """Plays one episode. `act` raises `ProviderOutage` or `InputError` when no model can be asked."""

    def __init__(self, settings: ModelSettings, knowledge: Handbook | None = None) -> None:
        self._chat = ModelChat(settings, knowledge)
        self.system_prompt = ""  # known once the briefing is
        self.turns = self._chat.turns

    def act(self, observation: Observation) -> object:
        self._chat.observe(observation)
        self.system_prompt = self._chat.system_prompt
        return self._chat.ask()
