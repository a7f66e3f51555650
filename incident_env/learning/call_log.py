"""Every answer that a model has been paid for. A resumed run reads them here, and pays for none twice."""

from pathlib import Path

from pydantic import TypeAdapter

from incident_env.evaluation.costs.budget import dollars
from incident_env.evaluation.costs.prices import Prices
from incident_env.learning.journal import Journal
from incident_env.learning.roles.frozen_model import FrozenModel
from incident_env.learning.settings import Role, digest
from incident_env.llm.client import Client
from incident_env.llm.exchange import Request


class Call(FrozenModel):
    key: str  # of its place in the run, and of what was asked
    trial: int
    round: int
    role: Role
    model: str
    reply: str
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None


class OutOfMoney(Exception):
    pass


class CallLog:
    def __init__(self, path: Path, prices: Prices, max_cost_usd: float) -> None:
        self._journal = Journal(path, TypeAdapter(Call))
        self._prices, self._max_cost_usd = prices, max_cost_usd
        self.calls = self._journal.lines
        self._replies = {call.key: call.reply for call in self.calls}
        self._spent_usd = sum(call.cost_usd or 0.0 for call in self.calls)
        self._dearest_usd = max((call.cost_usd or 0.0 for call in self.calls), default=0.0)
        self._unmetered = ""
        self.turn_to(0, 0, 0)

    def turn_to(self, trial: int, round: int, event: int) -> None:
        """The calls from here on are for that event of that trial."""
        self._place, self._asked = (trial, round, event), 0

    def ask(self, role: Role, client: Client, request: Request) -> str:
        self._asked += 1
        key = digest((self._place, self._asked, request))
        if key not in self._replies:
            self._check_budget()
            reply = client.ask(request)
            turn = self._prices.priced(reply.turn)
            text = reply.text.encode(errors="replace").decode()
            billed = turn.model_dump(include={"prompt_tokens", "completion_tokens", "cost_usd"})
            trial, round, _ = self._place
            self._note(
                Call(
                    key=key, trial=trial, round=round, role=role, model=turn.model or "", reply=text, **billed
                )
            )
        return self._replies[key]

    def _note(self, call: Call) -> None:
        self._journal.append(call)
        self._replies[call.key] = call.reply
        self._spent_usd += call.cost_usd or 0.0
        self._dearest_usd = max(self._dearest_usd, call.cost_usd or 0.0)
        if call.cost_usd is None and any(self._prices.of(call.model) or ()):
            self._unmetered = call.model

    def _check_budget(self) -> None:
        if self._unmetered:
            raise OutOfMoney(
                f"--max-cost cannot be kept, since no tokens were reported for {self._unmetered}"
            )
        paid = any(any(price) for price in {**self._prices.listed, **self._prices.stated}.values())
        if paid and self._spent_usd + self._dearest_usd >= self._max_cost_usd:
            spent = (
                f"the run has spent {dollars(self._spent_usd)} of --max-cost {dollars(self._max_cost_usd)}"
            )
            raise OutOfMoney(f"{spent}, and a call has cost up to {dollars(self._dearest_usd)}")
