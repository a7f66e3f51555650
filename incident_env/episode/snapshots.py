"""What a pickled episode holds: plain values from which it can be played again, and no simulator state."""

import zlib
from collections.abc import Sequence
from typing import Any

from incident_env.episode.actions import Action, Unreadable, read_action
from incident_env.episode.arguments import Arguments
from incident_env.errors import InputError
from incident_env.version import WORLD_VERSION

FORMAT = 1

Snapshot = dict[str, Any]


def take(arguments: Arguments, seed: int, actions: Sequence[Action | Unreadable], briefing: str) -> Snapshot:
    return {
        "format": FORMAT,
        "world_version": WORLD_VERSION,
        "arguments": arguments.model_dump(mode="json"),
        "seed": seed,
        "actions": [action.as_dict() if isinstance(action, Action) else list(action) for action in actions],
        "briefing_crc": _crc(briefing),
    }


def read(snapshot: Snapshot) -> tuple[Arguments, int, list[Action | Unreadable]]:
    if snapshot["format"] > FORMAT:
        raise InputError(f"snapshot format {snapshot['format']} is newer than {FORMAT}: upgrade incident-env")
    if snapshot["world_version"] != WORLD_VERSION:
        raise InputError(
            f"a snapshot of world_version {snapshot['world_version']} cannot be restored in {WORLD_VERSION}"
        )
    actions = [
        read_action(action) if isinstance(action, dict) else Unreadable(*action)
        for action in snapshot["actions"]
    ]
    return Arguments.parse(**snapshot["arguments"]), snapshot["seed"], actions


def check_briefing(snapshot: Snapshot, briefing: str) -> None:
    if snapshot["briefing_crc"] != _crc(briefing):
        raise InputError("the snapshot's incident has changed: its catalogue files were edited since")


def _crc(briefing: str) -> int:
    return zlib.crc32(briefing.encode(errors="replace"))
