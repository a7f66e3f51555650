"""A YAML file as people save it, and complaints about it that name the line."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml
from pydantic import BaseModel, ValidationError

from incident_env.catalog.fields import Misplaced, field_name, in_words
from incident_env.errors import first_problem
from incident_env.files import FileError, read_text

MAX_DEPTH = 32  # with aliases spelled out
MAX_VALUES = 1_000_000  # likewise
MAX_DIGITS = 150  # of a whole number, so that a float can hold it in any of YAML's bases

_FENCE = re.compile(r"\A```\w*|^```(?=\s*\Z)", re.MULTILINE)
_SURROGATE = re.compile(r"\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE)
_Model = TypeVar("_Model", bound=BaseModel)


class CheckedConstructor(yaml.constructor.SafeConstructor):
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        """PyYAML lets Python's own errors out, with no line, for a value that does not fit its tag."""
        try:
            if node.tag.endswith(":int") and len(node.value) > MAX_DIGITS:
                return self.construct_scalar(node)  # Where a number is wanted, the model refuses text.
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, TypeError, OverflowError):
            value = f"'{node.value[:40]}'" if isinstance(node, yaml.ScalarNode) else "this"
            problem = f"{value} is not a valid {node.tag.rpartition(':')[2]}: put it in quotes, with no tag"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader), CheckedConstructor):  # type: ignore[misc]
    pass


@dataclass
class _Collection:
    """One whose end has not been read yet."""

    opening: Any
    values_before: int
    items: list[object] = field(default_factory=list)
    depth: int = 1  # of what it holds so far, with itself


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = _yaml_text(path)
        with _reading_yaml(path, self._text):
            _check_shape(path, self._text, unique_keys=True)
            content = yaml.load(self._text, _Loader)
        if not isinstance(content, dict):
            raise FileError(path, None, "empty" if content is None else "expected lines of key: value")
        self.content: dict[Any, Any] = {field_name(key): value for key, value in content.items()}

    def parse(self, model: type[_Model], **fields: object) -> _Model:
        with self.placing_errors():
            return model.model_validate(self.content | fields)

    @contextmanager
    def placing_errors(self) -> Iterator[None]:
        """Turn a model's refusal of this file's content into a complaint with its line."""
        try:
            yield
        except Misplaced as error:
            raise self.complaint(str(error), *error.where) from None
        except ValidationError as error:
            problem = error.errors()[0]
            cause = problem.get("ctx", {}).get("error")
            where = problem["loc"] + (cause.where if isinstance(cause, Misplaced) else ())
            raise self.complaint(in_words(first_problem(error)), *where) from None

    def complaint(self, message: str, *where: str | int) -> FileError:
        return FileError(self.path, 1 + _line_of(self._root, where), message)

    @cached_property
    def _root(self) -> yaml.Node:
        root: yaml.Node | None = yaml.compose(self._text, _Loader)
        assert root, "an empty file has been refused"
        return root


def read_documents(path: Path) -> list[tuple[int, Any]]:
    """Each document of another program's YAML file, with the line that it starts on."""
    text, documents = _yaml_text(path), []
    if path.suffix.lower() == ".json":  # which spells an emoji as two escapes that YAML does not allow
        text = _SURROGATE.sub(r"\\ufffd", text)
    with _reading_yaml(path, text):
        _check_shape(path, text, unique_keys=False)
        loader = cast(Any, _Loader)(text)
        while loader.check_node() and (node := loader.get_node()):
            documents.append((node.start_mark.line + 1, loader.construct_document(node)))
    return documents


def _yaml_text(path: Path) -> str:
    """Without what comes along when it is copied from a web page: no-break spaces, and a code fence."""
    return _FENCE.sub("", read_text(path).replace("\xa0", " "))


@contextmanager
def _reading_yaml(path: Path, text: str) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line if mark else 0
        tabbed = "\t" in "".join(text.split("\n")[line : line + 1])
        cause = "YAML is indented with spaces, not tabs" if tabbed else str(error.problem)
        raise FileError(path, line + 1, cause) from None
    except (yaml.YAMLError, ValueError) as error:
        raise FileError(path, None, f"not YAML: {str(error).splitlines()[0]}") from None


def _check_shape(path: Path, text: str, *, unique_keys: bool) -> None:
    """Refuse what would exhaust the stack or memory, and a key said twice, which YAML would drop."""
    values = 0
    anchored: dict[str | None, tuple[int, int]] = {}  # the values and the depth of each collection
    nest: list[_Collection] = []
    for event in yaml.parse(text, _Loader):
        depth = 0
        if isinstance(event, yaml.CollectionEndEvent):
            closed = nest.pop()
            depth = closed.depth
            anchored[closed.opening.anchor] = values - closed.values_before, depth
            if unique_keys and isinstance(closed.opening, yaml.MappingStartEvent):
                _check_keys(path, closed.items[::2], fold=not _is_in_objects(nest))
        elif isinstance(event, yaml.NodeEvent):
            size = 1
            if isinstance(event, yaml.AliasEvent):
                _check_alias(path, event, nest)
                size, depth = anchored.get(event.anchor, (1, 0))
            values += size
            if nest:
                nest[-1].items.append(event)
            if isinstance(event, yaml.CollectionStartEvent):
                nest.append(_Collection(event, values))
        if depth and nest:
            nest[-1].depth = max(nest[-1].depth, depth + 1)
        if len(nest) + depth > MAX_DEPTH or values > MAX_VALUES:
            raise FileError(path, None, f"over {MAX_DEPTH} levels deep or {MAX_VALUES:,} values long")


def _check_alias(path: Path, alias: Any, nest: list[_Collection]) -> None:
    if any(each.opening.anchor == alias.anchor for each in nest):
        raise FileError(path, alias.start_mark.line + 1, f"*{alias.anchor} is inside the value that it names")


def _is_in_objects(nest: list[_Collection]) -> bool:
    """A topology's Kubernetes objects tell `a-b` from `a_b`, as our own files do not."""
    return len(nest) > 1 and len(top := nest[0].items) > 1 and getattr(top[-2], "value", "") == "objects"


def _check_keys(path: Path, keys: list[Any], *, fold: bool) -> None:
    seen = set()
    for key in keys:
        if isinstance(key, yaml.ScalarEvent):
            if (name := field_name(key.value) if fold else key.value) in seen:
                line = key.start_mark.line + 1 if key.start_mark else None
                raise FileError(path, line, f"'{key.value}' is said twice")
            seen.add(name)


def _line_of(node: yaml.Node, where: Sequence[str | int]) -> int:
    """The line of the deepest part of `where` that the file has."""
    line = node.start_mark.line
    for part in where:
        if isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
            node = node.value[part]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if field_name(key.value) == field_name(part):
                    node, line = value, key.start_mark.line
                    break
    return line
