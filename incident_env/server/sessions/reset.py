"""What a client may ask for in a reset, and the episode that it gets."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from pydantic import Field, ValidationError
from pydantic.json_schema import SkipJsonSchema

from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import MAX_SEED, Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.resolution import resolve
from incident_env.errors import InputError, first_problem
from incident_env.server.episodes.placement import Kind
from incident_env.server.episodes.served import ServedEpisode
from incident_env.server.refusal import Reason, Refusal
from incident_env.server.settings import ServerSettings

_DRAWN_SEED_BITS = 53  # too many to search, and few enough for JavaScript to read a record exactly


class ResetRequest(Arguments):
    """The arguments of an episode but for paths, with its seed and its labels."""

    catalog: SkipJsonSchema[None] = None
    seed: int | None = Field(default=None, strict=True, ge=0, le=MAX_SEED, description="Random if left out.")
    episode_id: str | None = Field(default=None, max_length=255, description="Only echoed, in the state.")
    agent: str = Field(default="remote", min_length=1, max_length=200, description="A label for the record.")

    @classmethod
    def read(cls, fields: dict[str, Any]) -> Self:
        given = {name: value for name, value in fields.items() if value is not None}
        if "catalog" in given:
            raise Refusal(Reason.INVALID, "catalog: a reset takes no paths; use `serve --catalog`")
        if given.pop("record", True) is not True:
            raise Refusal(Reason.INVALID, "record: every episode is recorded, where `serve --out` says")
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise Refusal(Reason.INVALID, first_problem(error)) from None

    def is_private(self, settings: ServerSettings) -> bool:
        """Whether the episode belongs to the server's own test set."""
        return settings.salt is not None and self.split == "test"

    def kind(self, settings: ServerSettings) -> Kind:
        if self.interface != "json":
            return Kind.SHELL
        with _as_refusal():
            task = open_catalog(settings.catalog).task(self.task_id)
        return Kind.SHELL if task.raw else Kind.CLASSIC if task.classic else Kind.GENERATED

    def start(self, settings: ServerSettings) -> ServedEpisode:
        seed = secrets.randbits(_DRAWN_SEED_BITS) if self.seed is None else self.seed
        with _as_refusal():
            episode = Episode(self._arguments(settings), seed, witnessed=True)
        return ServedEpisode(episode, private=self.is_private(settings))

    def check(self, settings: ServerSettings) -> None:
        """Refuse now what `start` would refuse, as far as that can be told while the task may be open."""
        with _as_refusal():
            arguments = self._arguments(settings)
            if "task_id" in self.model_fields_set:
                resolve(arguments)

    def _arguments(self, settings: ServerSettings) -> Arguments:
        if settings.salt is not None and self.salt is not None:
            raise Refusal(Reason.INVALID, "salt: this server keeps its own")
        if self.is_private(settings) and self.faults:
            raise Refusal(Reason.INVALID, "faults: a private test set cannot be narrowed to its answers")
        if self.is_private(settings) and self.dials:
            raise Refusal(Reason.INVALID, "dials: a private test set keeps the task's own, and gives no hint")
        if self.is_private(settings) and self.max_steps and not settings.client_is_operator:
            own = open_catalog(settings.catalog).task(self.task_id).max_steps
            if self.max_steps != own:
                raise Refusal(Reason.INVALID, f"max_steps: a private test set keeps the task's own, {own}")
        chosen = {name: getattr(self, name) for name in Arguments.model_fields}
        chosen["catalog"] = settings.catalog
        if self.is_private(settings):
            chosen["salt"] = settings.salt
        return Arguments.parse(**chosen)


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Refusal(Reason.INVALID, str(error)) from None
