"""The building blocks of catalogue files."""

from collections.abc import Collection
from enum import IntEnum
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from incident_env.errors import unknown_name

FORMAT = 1
LARGEST = 1e9  # of any amount
NAME_PATTERN = r"^[a-z0-9][a-z0-9_.-]{0,62}$"
_LABEL_PATTERN = r"^[ -~]{1,300}$"  # observations are printable ASCII
_PATTERNS_IN_WORDS = {
    NAME_PATTERN: "a name has up to 63 of a-z, 0-9, '-', '_' and '.', and starts with a letter or a digit",
    _LABEL_PATTERN: "this takes 1 to 300 printable ASCII characters",
}

_Member = TypeVar("_Member", bound=IntEnum)


class Misplaced(ValueError):
    """A complaint about one spot inside the model that is being checked, so that its line can be named."""

    def __init__(self, message: str, *where: str | int) -> None:
        super().__init__(message)
        self.where = where


def require(what: str, name: str, known: Collection[str], *where: str | int) -> None:
    if name not in known:
        raise Misplaced(unknown_name(what, name, known), *where)


def fold(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def field_name(key: object) -> object:
    return key.strip().lower().replace("-", "_").replace(" ", "_") if isinstance(key, str) else key


def in_words(problem: str) -> str:
    """Pydantic's complaint, without our regular expressions."""
    for pattern, words in _PATTERNS_IN_WORDS.items():
        problem = problem.replace(f"String should match pattern '{pattern}'", words)
    return problem


def member_of(members: type[_Member], what: str) -> BeforeValidator:
    """Read an enum's member by its name."""
    by_name = {member.name.lower(): member for member in members}

    def read(value: object) -> _Member:
        name = str(field_name(value))
        require(what, name, by_name)
        return by_name[name]

    return BeforeValidator(read)


def as_range(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value, value)


def _ordered(value: tuple[float, float]) -> tuple[float, float]:
    if value[0] > value[1]:
        raise ValueError("a range is [low, high]")
    return value


Folded = BeforeValidator(fold)
Name = Annotated[str, Folded, Field(pattern=NAME_PATTERN)]
Label = Annotated[str, Field(pattern=_LABEL_PATTERN)]
Positive = Annotated[float, Field(gt=0, le=LARGEST)]
Amount = Annotated[float, Field(ge=0, le=LARGEST)]
Share = Annotated[float, Field(ge=0, le=1)]
# A number, or [low, high] for the seed to choose from.
Range = Annotated[tuple[Amount, Amount], BeforeValidator(as_range), AfterValidator(_ordered)]
Kind = Annotated[
    Literal[
        "gateway",
        "service",
        "job",  # its rate is its own schedule, and no user waits for it
        "consumer",
        "database",
        "cache",
        "broker",
        "registry",  # of schemas
        "pipeline",
        "runner",
        "secret",
        "action",  # a third party's step in a pipeline
    ],
    Folded,
]

KINDS: tuple[str, ...] = get_args(get_args(Kind)[0])
STORES = ("database", "cache")
QUEUES = ("consumer", "runner")  # callers hand work over to these, and do not wait for it


class Part(BaseModel):
    """A mapping in a file. The case and the separators of its keys do not matter; an unknown key does."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {field_name(key): item for key, item in value.items() if item is not None}


class ChangeNotes(Part):
    """What the change log may say of a release, and of a config change."""

    revision: list[Label] = []
    config: list[Label] = []


class Entry(Part):
    """A whole file. Its name is the file's."""

    name: Name
    format: int = FORMAT

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, value: Any) -> Any:
        if isinstance(value, dict) and str(value.get("format", FORMAT)) != str(FORMAT):
            raise Misplaced(f"this release reads format {FORMAT}; upgrade incident-env", "format")
        return value
