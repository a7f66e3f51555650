"""kubectl's dialect of JSONPath: text with {expressions}, and {range}...{end}."""

import json
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from incident_env.shell.kubectl.invocation import MAX_OUTPUT_CHARACTERS, Failure

MAX_CHARACTERS = 2000
MAX_RANGES = 8  # one inside another
MAX_VISITS = 300_000  # of values, by all of a command's expressions

_STRING = r""""(?:[^"\\]|\\.)*+"|'[^']*+'"""
_PIECE = re.compile(rf"""([^{{]+)|\{{((?:{_STRING}|[^}}"'])*+)\}}""", re.DOTALL)
_STEP = re.compile(
    r"(?P<descend>\.\.)|\.?(?P<every>\*|\[\*\])|\.?(?P<field>(?:[^\s.,\[\]{}$@\\*=!<>()]|\\.)++)"
    r"|\.?\[(?P<slice>-?[0-9]{0,9}:-?[0-9]{0,9}(?::[1-9][0-9]{0,8})?)\]"
    rf"|\.?\[\?\((?P<test>(?:{_STRING}|[^()\"'])*+)\)\]"
    r"|\.?\[(?P<union>(?:\s*+(?:'[^']*+'|-?[0-9]{1,9}+)\s*+,?)++)\]|[$@.]"
)
_TEST = re.compile(r"([^=!<>]++)(?:(==|!=|<=|>=|<|>)(.+))?", re.DOTALL)
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_Steps = list[tuple[str, Any]]


class _Range(NamedTuple):
    steps: _Steps
    body: list[Any]  # text, steps and ranges


class Reader:
    """It counts its work, so one serves a whole command."""

    def __init__(self) -> None:
        self._visits = self._characters = 0

    def render(self, template: str, root: Any) -> str:
        return "".join(self._render(_parsed(_parts, template), root))

    def _render(self, parts: list[Any], current: Any) -> Iterator[str]:
        for part in parts:
            self._spend(1)
            if isinstance(part, _Range):
                for value in self.values(part.steps, current):
                    yield from self._render(part.body, value)
            elif isinstance(part, str):
                yield self._counted(part)
            else:
                yield " ".join(map(self.text, self.values(part, current)))

    def text(self, value: Any) -> str:
        return self._counted(
            value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), sort_keys=True)
        )

    def _counted(self, text: str) -> str:
        self._characters += len(text)
        if self._characters > MAX_OUTPUT_CHARACTERS:
            raise Failure(f"the output would pass {MAX_OUTPUT_CHARACTERS} characters")
        return text

    def values(self, steps: _Steps, root: Any) -> list[Any]:
        values = [root]
        for step, argument in steps:
            values = [found for value in values for found in self._step(step, argument, value)]
        return values

    def _spend(self, visits: int) -> None:
        self._visits += visits
        if self._visits > MAX_VISITS:
            raise Failure(f"error executing jsonpath: it may visit at most {MAX_VISITS} values")

    def _step(self, step: str, argument: Any, value: Any) -> list[Any]:
        if step == "keys":
            found = [each for key in argument for each in _member(value, key)]
            self._spend(len(argument))
        elif step == "every":
            found = _children(value)
        elif step == "descend":
            nested = [child for child in _children(value) if isinstance(child, dict | list)]
            found = [value, *(each for child in nested for each in self._step(step, None, child))]
        elif not isinstance(value, list):
            found = []
        elif step == "slice":
            found = value[argument]
        else:
            found = [each for each in value if self._passes(each, *argument)]
        self._spend(1 + len(found))
        return found

    def _passes(self, value: Any, steps: _Steps, comparison: str | None, literal: Any) -> bool:
        self._spend(1)
        found = self.values(steps, value)
        if not found or comparison is None:
            return bool(found)
        if not isinstance(found[0], str if isinstance(literal, str) else int | float):
            raise Failure("error executing jsonpath: incompatible types for comparison")
        return bool(_COMPARISONS[comparison](found[0], literal))


def _children(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [value[key] for key in sorted(value)]
    return value if isinstance(value, list) else []


def _member(value: Any, key: str | int) -> list[Any]:
    if isinstance(key, str):
        return [value[key]] if isinstance(value, dict) and key in value else []
    if isinstance(value, list) and not -len(value) <= key < len(value):
        raise Failure(
            f"error executing jsonpath: array index out of bounds: index {key}, length {len(value)}"
        )
    return [value[key]] if isinstance(value, list) else []


def path(expression: str) -> _Steps:
    """One expression, with or without its braces, as `--sort-by` and custom columns take it."""
    return _parsed(lambda text: _steps(text.removeprefix("{").removesuffix("}")), expression)


def _parsed(parse: Callable[[str], list[Any]], text: str) -> list[Any]:
    try:
        return parse(text)
    except ValueError as error:
        raise Failure(f"error parsing jsonpath {text[:MAX_CHARACTERS]}, {error}") from None


def _parts(template: str) -> list[Any]:
    if len(template) > MAX_CHARACTERS:
        raise ValueError(f"it may have at most {MAX_CHARACTERS} characters")
    nest: list[list[Any]] = [[]]
    at = 0
    while at < len(template):
        if not (piece := _PIECE.match(template, at)):
            raise ValueError("unclosed action")
        at, action = piece.end(), (piece[2] or "").strip()
        if piece[1] or re.fullmatch(_STRING, action):
            nest[-1].append(piece[1] or _literal(action))
        elif action.startswith("range "):
            nest[-1].append(loop := _Range(_steps(action.removeprefix("range ")), []))
            nest.append(loop.body)
        elif action == "end":
            nest.pop()
        elif action[:1].isalpha():
            raise ValueError(f"unrecognized identifier {action}")
        else:
            nest[-1].append(_steps(action))
        if not 0 < len(nest) <= MAX_RANGES + 1:
            raise ValueError(f"it may nest {MAX_RANGES} ranges" if nest else "not in range, nothing to end")
    return nest[0]


def _steps(expression: str) -> _Steps:
    if len(expression := expression.strip()) > MAX_CHARACTERS:
        raise ValueError(f"it may have at most {MAX_CHARACTERS} characters")
    steps: _Steps = []
    at = 0
    while at < len(expression):
        if not (step := _STEP.match(expression, at)):
            unrecognized = f"unrecognized character in action: {expression[at]!r}"
            raise ValueError("unterminated array" if expression[at] == "[" else unrecognized)
        at = step.end()
        if step.lastgroup:
            steps.append(_step_of(step.lastgroup, step[step.lastgroup]))
    return steps


def _step_of(step: str, text: str) -> tuple[str, Any]:
    if step == "field":
        return "keys", [text.replace("\\", "")]
    if step == "union":
        return "keys", [
            key[1:-1].replace("\\", "") if key[0] == "'" else int(key)
            for key in re.findall(r"'[^']*'|-?[0-9]+", text)
        ]
    if step == "slice":
        return step, slice(*(int(bound) if bound else None for bound in text.split(":")))
    if step != "test":
        return step, None
    if not (test := _TEST.fullmatch(text)):
        raise ValueError(f"invalid filter {text}")
    return step, (_steps(test[1]), test[2], test[3] and _literal(test[3].strip()))


def _literal(text: str) -> Any:
    if text[:1] in ("'", '"'):
        return json.loads(f'"{text[1:-1]}"', strict=False)
    return text == "true" if text in ("true", "false") else float(text)
