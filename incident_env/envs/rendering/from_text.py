"""Filling a board in from the text form's observations."""

from collections.abc import Iterator

from incident_env.catalog.actions import ACTION_TYPES
from incident_env.catalog.vocabulary import Look
from incident_env.engine.harm import LATENCY_SLACK_S
from incident_env.envs.rendering.board import ERRORS_ABOVE, TIMES_SLOWER, Board, Tile
from incident_env.episode.actions import Action, Unreadable
from incident_env.episode.moves import MOVES
from incident_env.episode.transition import Transition
from incident_env.views.text import Data, alert_text


def first_board(briefing: Data) -> Board:
    alerting = {alert["service"] for alert in briefing["alerts"]}
    tiles = {name: Tile(name in alerting) for name in briefing["services"] or sorted(alerting)}
    return Board(tiles, alert_text(briefing).splitlines(), briefing["max_steps"])


def note_step(board: Board, action: Action | Unreadable, step: Transition) -> None:
    said = action.text if isinstance(action, Unreadable) else " ".join(action)
    board.step, board.reply = step.step, step.message
    board.action = " ".join(said.split()).encode("ascii", "replace").decode()
    for service, action_type in _deeds(action, step):
        if tile := board.tiles.get(service):
            _note_deed(tile, action_type)
    for service, reading, unwell in _readings(step.data):
        board.tiles[service].reading, board.tiles[service].unwell = reading, unwell
    measured: dict[tuple[str, str], bool] = {}
    for call, troubled in _measured_calls(step.data):
        measured[call] = measured.get(call, False) or troubled
    board.calls |= measured
    for client in step.data.get("clients", ()):
        board.calls.setdefault((client["service"], step.data["service"]), None)


def _deeds(action: Action | Unreadable, step: Transition) -> list[tuple[str, str]]:
    """Each service with the type of action that it got. Of a command's gist, no grade is read."""
    if step.gist:
        return [*step.gist.looks, *((service, "restart_service") for service, _ in step.gist.remedies)]
    if "service" not in step.data:
        return []
    return [(step.data["service"], action.action_type if isinstance(action, Action) else "check_metrics")]


def _note_deed(tile: Tile, action_type: str) -> None:
    if ACTION_TYPES[action_type].role == "remedy":
        tile.remedies += 1
    elif (look := Look(MOVES[action_type].aspect).name.lower()) not in tile.looks:
        tile.looks.append(look)


def _readings(data: Data) -> Iterator[tuple[str, str, bool]]:
    if "latency_p99_ms" in data:
        reading = f"{data['error_rate']:.0%} errors, p99 {data['latency_p99_ms']:.0f} ms"
        yield data["service"], reading, _troubled(data, "latency_p99_ms")
    if "ready" in data:
        reading = f"{data['status']}, {data['ready']} of {data['replicas']} pods"
        yield data["service"], reading, data["status"] != "healthy"
    for queue in data.get("queues", ()):
        yield queue["service"], f"{queue['lag_s']} s behind", queue["lag_s"] > queue["objective_s"]


def _measured_calls(data: Data) -> Iterator[tuple[tuple[str, str], bool]]:
    for call in data.get("calls", ()):
        yield (data["service"], call["service"]), _troubled(call, "latency_ms")
    owners = {span["span_id"]: span["service"] for span in data.get("spans", ())}
    for span in data.get("spans", ()):
        if (caller := owners.get(span["parent_span"], span["service"])) != span["service"]:
            slow = _slow(span["caller_ms"] or span["duration_ms"], span["usual_ms"])
            yield (caller, span["service"]), bool(span["error"] or span["timed_out"] or slow)


def _troubled(row: Data, latency: str) -> bool:
    return row["error_rate"] > ERRORS_ABOVE or _slow(row[latency], row["usual"][latency])


def _slow(now_ms: float, usual_ms: float) -> bool:
    return now_ms > max(TIMES_SLOWER * usual_ms, usual_ms + 1000 * LATENCY_SLACK_S)
