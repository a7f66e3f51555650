"""One episode as a chat with a model: observations go in, actions come out, and each step is billed."""

from incident_env.episode.actions import Action, Unreadable, read_action
from incident_env.episode.agent import Observation
from incident_env.episode.records import Turn
from incident_env.errors import InputError
from incident_env.llm.asides import Handbook, answer
from incident_env.llm.client import Client
from incident_env.llm.conversation import Author, Conversation
from incident_env.llm.exchange import Reply
from incident_env.llm.failures import ContextExceeded, Unanswered
from incident_env.llm.replies import read_reply
from incident_env.llm.settings import ModelSettings


class ModelChat:
    """Serves one episode. At each step, call `observe`, then `ask` or `override` or both."""

    def __init__(self, settings: ModelSettings, knowledge: Handbook | None = None) -> None:
        self.turns: list[Turn] = []  # one for each step
        self._settings = settings
        self._handbook = knowledge
        self._client = Client(settings)
        self._conversation: Conversation | None = None
        self._chosen: tuple[Action | Unreadable, str, Author] | None = None  # for the step under way
        self._steps = 0  # that have been observed
        self._asides_in_a_row = 0

    @property
    def system_prompt(self) -> str:
        """It is empty until the briefing has been observed."""
        return self._conversation.system_prompt if self._conversation else ""

    def observe(self, observation: Observation) -> None:
        """Show the model the briefing, or what the last action brought.

        After an `ask` that failed there is no new action, so observing the same again changes nothing.
        """
        if self._conversation is None:
            rewards = observation.reward is not None
            known = self._handbook.known if self._handbook else None
            mode, prompt = self._settings.mode, self._settings.prompt
            self._conversation = Conversation(
                observation.message, observation.data, mode, rewards, known, prompt=prompt
            )
        elif self._chosen:
            action, reasoning, author = self._chosen
            self._conversation.add(action, observation.message, observation.reward, reasoning, author)
            self._chosen, self._steps, self._asides_in_a_row = None, self._steps + 1, 0

    def ask(self) -> object:
        """Return the model's next action, or its words if they hold none.

        Raises `ProviderOutage` when no model answers, and `InputError` when none ever could.
        """
        if self._conversation is None:
            raise InputError("observe the briefing before asking for an action")
        while True:
            reply = self._converse(self._conversation)
            sent, reasoning = read_reply(reply.written or reply.text, reply.call)
            turn = reply.turn.model_copy(update={"reasoning": reply.turn.reasoning or reasoning or None})
            self._charge(turn)
            author = Author("fallback" if turn.fallback else "model", reply.original)
            if not self._answer_aside(sent, reasoning, turn, author, self._conversation):
                break
        action = read_action(sent)
        self._chosen = action, reasoning, author
        return action.as_dict() if isinstance(action, Action) else sent

    def override(self, action: object) -> None:
        """Tell the chat that the agent plays an action of its own at this step, and not the model's."""
        if len(self.turns) == self._steps:
            self.turns.append(Turn())
        self._chosen = read_action(action), "", Author("agent")

    def _charge(self, turn: Turn) -> None:
        """A step is charged for all of its requests, including asides and those that were refused."""
        self.turns.append(turn.after(self.turns.pop() if len(self.turns) > self._steps else None))

    def _answer_aside(
        self, sent: object, reasoning: str, turn: Turn, author: Author, conversation: Conversation
    ) -> bool:
        """Answer a request to the agent's knowledge. False if it is none, or one too many."""
        if not (aside := answer(self._handbook, sent, self._asides_in_a_row, turn)):
            return False
        conversation.add_aside(aside, reasoning, author)
        self._asides_in_a_row += 1
        return True

    def _converse(self, conversation: Conversation) -> Reply:
        conversation.fit(self._settings.history_chars)
        while True:
            try:
                return self._client.converse(conversation)
            except ContextExceeded:
                if not conversation.shorten():
                    raise
            except Unanswered as outage:
                if outage.billed:
                    self._charge(outage.billed)
                raise
