"""The algorithms that a user has added. Each is a small file that points at its folder, so edits count."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from incident_env.aiops.folders import digest, registry_folder
from incident_env.aiops.plugins import environments
from incident_env.aiops.plugins.plugin import Plugin, built_in, plugins_in
from incident_env.aiops.reading.labels import read_json
from incident_env.errors import InputError, unknown_name
from incident_env.files import FileError, write_whole

FORMAT = 1

_RESERVED = ("chance", "always-alarm")


def algorithms() -> list[Plugin]:
    return [*built_in(), *_added()]


def find(reference: str | os.PathLike[str]) -> list[Plugin]:
    """By name, or by a folder, which need not have been added, or by `folder:name`."""
    text, known = os.fspath(reference), algorithms()
    if isinstance(reference, str) and (named := [each for each in known if each.name == text]):
        return named
    if Path(text).expanduser().exists():
        return plugins_in(Path(text))
    folder, _, name = text.rpartition(":")
    if folder and Path(folder).expanduser().exists():
        known, text = plugins_in(Path(folder)), name
        if named := [each for each in known if each.name == name]:
            return named
    raise InputError(unknown_name("algorithm", text, [each.name for each in known]))


def add(folder: Path) -> list[Plugin]:
    """Adding a folder again replaces what it had."""
    plugins = plugins_in(folder)
    home = plugins[0].folder
    taken = {each.name for each in algorithms() if each.folder != home}.union(_RESERVED)
    if clash := next((each.name for each in plugins if each.name in taken), None):
        raise InputError(
            f"there is already an algorithm named '{clash}': remove it, or change `name` in yours"
        )
    for plugin in plugins:
        write_whole(_path(plugin.name), json.dumps({"format": FORMAT, **plugin.model_dump(mode="json")}))
    for old in _added():
        if old.folder == home and old not in plugins:
            _path(old.name).unlink(missing_ok=True)
    return plugins


def remove(name: str) -> None:
    """Its own files stay, and so do its results. Its environment goes, unless another shares it."""
    added = {each.name: each for each in _added()}
    if name not in added:
        if any(each.name == name for each in built_in()):
            raise InputError(f"'{name}' is built in, and cannot be removed")
        raise InputError(unknown_name("algorithm", name, added) if added else "no algorithm has been added")
    folder = added.pop(name).folder
    _path(name).unlink(missing_ok=True)
    if folder and all(each.folder != folder for each in added.values()):
        environments.discard(folder)


def _path(name: str) -> Path:
    return registry_folder() / f"{re.sub('[^a-z0-9]+', '-', name.lower())}-{digest(name)[:8]}.json"


def _added() -> list[Plugin]:
    return sorted(map(_read, registry_folder().glob("*.json")), key=lambda each: each.name)


def _read(path: Path) -> Plugin:
    content = read_json(path)
    if isinstance(content, dict) and content.get("format") == FORMAT:
        with suppress(ValidationError):
            return Plugin.model_validate(content)
    raise FileError(
        path, None, f"this is not an algorithm's entry of format {FORMAT}: delete it, and add it again"
    )
