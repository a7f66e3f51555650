"""The arguments that choose an incident, shared by Gymnasium, the server and the command line."""

import hashlib
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from incident_env.catalog.fields import Folded, Share
from incident_env.catalog.hardness import Dial
from incident_env.catalog.task import MAX_STEPS
from incident_env.errors import InputError, Parsed

MAX_SEED = 2**64 - 1


def _listed(names: object) -> object:
    return [name for name in names.split(",") if name.strip()] if isinstance(names, str) else names


def _dialled(dials: object) -> object:
    """A mapping, or text such as `overlap=0,rival=0.5`."""
    if isinstance(dials, str):
        return [each.partition("=")[::2] for each in dials.split(",") if each.strip()]
    return list(dials.items()) if isinstance(dials, Mapping) else dials


def _in_order(dials: tuple[tuple[Dial, float], ...]) -> tuple[tuple[Dial, float], ...]:
    if len(dict(dials)) < len(dials):
        raise ValueError("a dial is given twice")
    return tuple(sorted(dials))


class Arguments(Parsed):
    model_config = ConfigDict(frozen=True, extra="forbid")

    task_id: Annotated[str, Folded] = Field(default="task_cpu_spike", max_length=100)
    split: Annotated[Literal["train", "test"], Folded] = "train"
    salt: str | None = Field(default=None, repr=False, max_length=1000)
    reward: Annotated[Literal["shaped", "outcome"] | None, Folded] = None  # None is the task's default
    max_steps: int | None = Field(default=None, ge=1, le=MAX_STEPS)  # likewise
    topology: Annotated[str | None, Folded] = Field(default=None, max_length=100)  # these two narrow a recipe
    faults: Annotated[
        tuple[Annotated[str, Folded], ...], BeforeValidator(_listed), Field(max_length=200)
    ] = ()
    noise: float = Field(default=1.0, ge=0, le=1)  # the share of a recipe's decoys, quirks and gaps to keep
    dials: Annotated[  # the chance of each kind of hardness, in place of the task's own
        tuple[tuple[Annotated[Dial, Folded], Share], ...],
        BeforeValidator(_dialled),
        AfterValidator(_in_order),
    ] = ()
    interface: Annotated[Literal["json", "shell"], Folded] = "json"
    catalog: Path | None = None

    def recorded(self) -> dict[str, Any]:
        """The arguments as a record holds them: the salt only as its hash."""
        left_out = {"salt", *self.unused_since_release()}  # so that older runs keep their ids
        return self.model_dump(mode="json", exclude=left_out) | {"salt_hash": self.salt_hash()}

    def unused_since_release(self) -> set[str]:
        """The arguments that the first release lacks, and that are at their defaults."""
        return {
            name for name in ("noise", "dials") if getattr(self, name) == Arguments.model_fields[name].default
        }

    def salt_hash(self) -> str | None:
        if not self.salt:
            return None
        return hashlib.sha256(b"recorded salt:" + self.salt.encode(errors="replace")).hexdigest()[:32]


def checked_seed(seed: object) -> int:
    if not isinstance(seed, (int, Integral)) or not 0 <= int(seed) <= MAX_SEED:
        raise InputError(f"seed must be a whole number from 0 to {MAX_SEED}")
    return int(seed)
