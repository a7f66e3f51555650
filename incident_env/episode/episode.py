"""An episode: a sandbox with a goal. It is a pure function of its arguments, its seed and its actions."""

from copy import deepcopy
from typing import TYPE_CHECKING, Any, Self

from incident_env.backends.registry import PROMETHEUS
from incident_env.backends.web import Request, Response
from incident_env.catalog.actions import SHELL
from incident_env.collector import collector_paused
from incident_env.episode import snapshots
from incident_env.episode.actions import GIVE_UP, Action, BadAction, Unreadable, read_action
from incident_env.episode.arguments import Arguments, checked_seed
from incident_env.episode.assisted_game import AssistedGame
from incident_env.episode.briefing import briefing_text, page_text
from incident_env.episode.judge import Played
from incident_env.episode.recording import heading, step_fields
from incident_env.episode.records import Fields, Record, Result
from incident_env.episode.resolution import (
    incident_key,
    offered_actions,
    own_signatures,
    resolve,
    scenario_for,
)
from incident_env.episode.rewards import SHAPED, Account, Tally
from incident_env.episode.sandbox import Outcome, closed
from incident_env.episode.transition import Transition
from incident_env.errors import EpisodeOver, InputError
from incident_env.incidents.scenario import Scenario
from incident_env.rules.ledger import Event
from incident_env.telemetry.alerts import Pager
from incident_env.telemetry.vitals import statuses
from incident_env.views import text
from incident_env.world.dates import timestamp
from incident_env.world.scene import Scene

if TYPE_CHECKING:
    from incident_env.episode.exchanges import Exchange
    from incident_env.episode.raw_game import RawGame
    from incident_env.kube.cluster import Cluster
    from incident_env.raw.scenario import RawScenario


WITNESSED_STEPS = 20  # a longer episode lets its transitions go, so that a session stays small

_DECLARED = Event.DECLARED.value


class Episode:
    def __init__(self, arguments: Arguments, seed: int, *, witnessed: bool = False) -> None:
        """A witnessed one keeps its transitions, which nobody may change, to spare `record` a replay."""
        self.arguments, self.seed = resolve(arguments), checked_seed(seed)
        scenario = scenario_for(arguments)
        task = scenario.task
        self.max_steps = arguments.max_steps or task.max_steps
        self._actions: list[Action | Unreadable] = []
        self._open: Exchange | None = None  # the step that a real client has left open
        self._stand_in: Cluster | None = None  # for one that has not been founded yet
        self.result: Result | None = None

        self._game = game = _game_of(scenario, self.arguments, incident_key(task, arguments, self.seed))
        self._pager, self._is_raw = Pager(game.scene), bool(task.raw)
        shaped = self.arguments.reward == "shaped"
        self._account = Account(SHAPED) if shaped and not task.classic else None  # in the table's place
        data = {
            "time": timestamp(game.scene, game.scene.now_s),
            "alerts": self._pager.alerts(),
            "services": [] if task.raw else list(game.scene.system.components),
            "action_types": list(offered_actions(task, arguments)),
            "fault_types": list(task.family.fault_types),
            "max_steps": self.max_steps,
            "classic": task.classic,
        }
        if self.arguments.interface == SHELL:
            data["prometheus_url"] = PROMETHEUS.url
        if arguments.catalog and (signatures := own_signatures(arguments)):
            data["signatures"] = dict(signatures)
        if not isinstance(game, AssistedGame):
            data |= game.told()
        self.alert = page_text(data)
        self.briefing = Transition(briefing_text(data), data)
        self._first_health = statuses(game.scene) if witnessed else {}
        self._played: list[Played] | None = [] if witnessed else None
        self._witnessed_steps = WITNESSED_STEPS

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copy the state itself: unlike a pickle's replay, that costs little more late in an episode."""
        twin = memo[id(self)] = object.__new__(type(self))
        vars(twin).update(deepcopy(vars(self), memo))
        return twin

    def __getstate__(self) -> snapshots.Snapshot:
        """A real client's step that is still open is closed in the snapshot."""
        actions = [*self._actions, self._open.action()] if self._open else self._actions
        return snapshots.take(self.arguments, self.seed, actions, self.briefing.message)

    def __setstate__(self, snapshot: snapshots.Snapshot) -> None:
        arguments, seed, actions = snapshots.read(snapshot)
        Episode.__init__(self, arguments, seed)
        snapshots.check_briefing(snapshot, self.briefing.message)
        for action in actions:
            self.step(action)

    @property
    def steps(self) -> int:
        return len(self._actions)

    @property
    def scene(self) -> Scene:
        """All the telemetry there is, of which an agent sees only what it asks for."""
        return self._game.scene

    @property
    def cluster(self) -> "Cluster":
        """To be read outside any step, which must not found one: a replay would do that at another time."""
        if not isinstance(self._game, AssistedGame) or self._game.has_cluster:
            self._stand_in = None
            return self._game.cluster
        self._stand_in = self._stand_in or deepcopy(self._game).cluster
        return self._stand_in

    @property
    def open_step(self) -> "Exchange | None":
        return self._open

    @property
    def done(self) -> bool:
        return self.result is not None

    def tally(self, *, stopped: bool = False) -> Tally:
        """If the agent has `stopped`, a running episode counts as ended with no declaration."""
        return self._game.tally(self.steps, ended=stopped or self.done)

    def step(self, sent: object) -> Transition:
        """Play whatever was sent. A bad action costs a step, and its observation says what is wrong."""
        if self._open and (last := self.close_step()) and last.result:
            return last  # a real client has used the last step
        self._check_running()
        action = read_action(sent)
        return self._end_step(action, self._play(action))

    def request(self, api: str, request: Request, session: str | None = None) -> Response:
        """Answer a real client. Requests of one `session` share an open step. Discovery is free."""
        if self.arguments.interface != SHELL:
            raise InputError(f"real clients need an episode that was started with interface='{SHELL}'")
        from incident_env.episode import exchanges

        self._check_running()
        if free := exchanges.free_answer(api, request, self.cluster):
            return free
        line = exchanges.line_of(request)
        if self._open and not self._open.takes(api, session, line):
            self.close_step()
            self._check_running()
        if not self._open:
            self._open = exchanges.Exchange(api, self._game.round(), session)
        response = self._open.ask(line)
        if not session:
            self.close_step()
        return response

    def close_step(self) -> Transition | None:
        """End the step that a real client's requests have left open, if there is one."""
        if not self._open:
            return None
        exchange, self._open = self._open, None
        action = exchange.action()
        outcome = closed(exchange.round, exchange.output(), reworded=action not in self._actions)
        return self._end_step(action, outcome)

    def record(self, agent: str, run_id: str | None = None, trial: int = 0) -> Record:
        return Record.model_validate(self.record_fields(agent, run_id, trial))

    def record_fields(self, agent: str, run_id: str | None = None, trial: int = 0) -> Fields:
        """Unless it was witnessed, an episode has kept only its actions, and plays them again."""
        if self.result is None:
            raise InputError("only a finished episode has a record")
        twin, played = self, self._played
        if played is None:
            twin = Episode(self.arguments, self.seed, witnessed=True)
            played = twin._played = []
            twin._witnessed_steps = self.max_steps
            for action in self._actions:
                twin.step(action)
        steps = step_fields(played, twin._first_health, self.result, raw=self._is_raw)
        return heading(self.arguments, agent, run_id) | {
            "topology": self._game.topology,
            "unseen": self._game.unseen,
            "seed": self.seed,
            "trial": trial,
            "briefing": twin.briefing.message,
            "briefing_data": twin.briefing.data,
            "health": twin._first_health,
            "steps": steps,
            "total_reward": round(sum(step["reward"] for step in steps), 6),
            "final_score": self.result.score,
            "rca_correct": self.result.rca_correct,
            "result": self.result.model_dump(),
        }

    def _check_running(self) -> None:
        if self.result is not None:
            raise EpisodeOver("the episode is over; reset to start another")

    def _end_step(self, action: Action | Unreadable, outcome: Outcome) -> Transition:
        self._actions.append(action)
        message, data, (reward, event), gist = outcome.message, outcome.data, outcome.grade, outcome.gist
        steps, declared = len(self._actions), event == _DECLARED
        if not declared:
            data["alerts"] = self._pager.alerts()
            if not gist:  # A command's output is its own, and it can ask Prometheus what is firing.
                message = f"{message}\n{text.firing_text(data)}"
        transition = Transition(message, data, reward, steps, declared, False, None, gist)
        if declared or steps == self.max_steps:
            self.result = self._game.result(steps, declared=declared)
            transition.result, transition.truncated = self.result, not declared
            transition.message += "" if declared else "\nThat was the last step, and no cause was declared."
        if self._account:
            transition.reward = self._account.pay(self.tally())
        if steps > self._witnessed_steps:
            self._played = None
        elif self._played is not None:
            self._played.append(Played(action, transition, Event(event), statuses(self._game.scene)))
        return transition

    def _play(self, action: Action | Unreadable) -> Outcome:
        game = self._game
        if isinstance(action, Unreadable):
            return game.format_error(action)
        if action.action_type == GIVE_UP:
            return Outcome("No cause was declared.", {"declared": []}, game.give_up(self.steps + 1))
        try:
            if action.action_type == "declare_rca":
                return game.declare(action, self.steps + 1)
            return game.play(action, reworded=bool(action.command) and action not in self._actions)
        except BadAction as error:
            return Outcome(f"Invalid action: {error}", {"error": str(error)}, game.waste_step())


def _game_of(scenario: "Scenario | RawScenario", arguments: Arguments, key: int) -> "AssistedGame | RawGame":
    if isinstance(scenario, Scenario):
        return AssistedGame(scenario.task, scenario.start(key), arguments)
    from incident_env.episode.raw_game import RawGame

    with collector_paused():
        return RawGame(scenario.start(key), arguments)
