"""The stages that read labels out of a line: `json`, `logfmt`, `regexp` and `pattern`."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from incident_env.backends.loki.logql.filters import regex_of, search_samples
from incident_env.backends.loki.logql.limits import Meter
from incident_env.backends.loki.logql.patterns import Pattern
from incident_env.backends.loki.logql.stages import LEVEL, Entry, Stage, chars_in, failed
from incident_env.backends.promql.values import Labels, ParseError

_NO_OBJECT = "Value looks like object, but can't find closing '}' symbol"
_NOT_IN_A_NAME = re.compile(r"\W", re.ASCII)
_PAIR = re.compile(
    r"""(?P<key>[^\0- ="]++)
    (?:=(?:"(?P<quoted>(?:[^"\\]|\\.)*+)"|(?P<bare>[^\0- ="]*+)(?![^\0- ]))|(?![^\0- ]))
    |[^\0- ="]++=".*+|[^\0- ]++""",
    re.VERBOSE | re.DOTALL,
)
_PATH_STEP = re.compile(r'\.?([a-zA-Z_]\w*+)|\[(\d{1,9})\]|\["([^"]*+)"\]', re.ASCII)


class _Number(str):
    """A number in JSON, as it was written."""


_read_json = json.JSONDecoder(parse_float=_Number, parse_int=_Number, strict=False).raw_decode

_Found = tuple[Labels, tuple[str, str] | None]  # the labels of a line, and any error with its details


def _extracting(read: Callable[[str], _Found], samples: Callable[[int, int], float]) -> Stage:
    """`samples` is the cost of so many lines with so many characters."""

    def apply(entries: list[Entry], stream: Labels, meter: Meter) -> list[Entry]:
        meter.work(samples(len(entries), chars_in(entries)))
        result, taken = [], {*stream, LEVEL}
        for at_ns, line, labels in entries:
            found, error = read(line)
            if not taken.isdisjoint(found):
                found = {f"{name}_extracted" if name in taken else name: found[name] for name in found}
            labels = found | labels  # What an earlier stage has found stays.
            result.append((at_ns, line, failed(labels, *error) if error else labels))
        return result

    return Stage(apply)


@lru_cache(maxsize=1024)
def _label_name(key: str) -> str:
    name = _NOT_IN_A_NAME.sub("_", key.strip())
    return f"_{name}" if name[:1].isdigit() else name


def logfmt(wanted: Mapping[str, str], *, strict: bool, keep_empty: bool) -> Stage:
    """`wanted` has the key for each label, unless all are wanted."""

    def read(line: str) -> _Found:
        pairs: Labels = {}
        error = None
        for key, quoted, bare in _PAIR.findall(line):
            if key and (quoted or bare or keep_empty):
                pairs[_label_name(key)] = _unescaped(quoted) if "\\" in quoted else quoted or bare
            elif not key and strict:
                error = "LogfmtParserErr", "logfmt syntax error"
                break
        return {name: pairs.get(_label_name(key), "") for name, key in wanted.items()} or pairs, error

    return _extracting(read, lambda lines, chars: lines * (10 + len(wanted)) + chars / 5)


def _unescaped(text: str) -> str:
    try:
        return str(_read_json(f'"{text}"')[0]).encode(errors="replace").decode()
    except ValueError:
        return ""


def json_fields(wanted: Mapping[str, str]) -> Stage:
    """`wanted` has the path for each label, unless all are wanted."""
    paths = {name: _path(text) for name, text in wanted.items()}

    def read(line: str) -> _Found:
        try:
            if line.lstrip().startswith("{"):
                whole = _read_json(line.lstrip())[0]
                found = {name: _at(whole, path) for name, path in paths.items()} or dict(_flat(whole, ""))
                return {name: text.encode(errors="replace").decode() for name, text in found.items()}, None
        except (ValueError, RecursionError):
            pass
        return {}, ("JSONParserErr", "" if paths else _NO_OBJECT)

    return _extracting(read, lambda lines, chars: lines * (10 + 5 * len(paths)) + chars / 10)


def _path(text: str) -> list[str | int]:
    if not text or _PATH_STEP.sub("", text):
        raise ParseError(f"parse error : cannot parse expression [{text}]")
    return [int(index) if index else name or quoted for name, index, quoted in _PATH_STEP.findall(text)]


def _at(value: Any, path: list[str | int]) -> str:
    for step in path:
        if isinstance(value, dict) or (isinstance(value, list) and step in range(len(value))):
            value = value.get(step) if isinstance(value, dict) else value[int(step)]
        else:
            return ""
    return "" if value is None else str(value) if isinstance(value, str) else _written(value)


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{_written(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_written, value))}]"
    return str(value) if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)


def _flat(whole: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    """Lists and nulls are left out."""
    for key, value in whole.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}_")
        elif isinstance(value, str | bool) and (name := _label_name(prefix + key)):
            yield name, _at(value, [])


def regexp(pattern: str) -> Stage:
    regex = regex_of(pattern)
    if not regex.groupindex:
        raise ParseError("parse error : invalid regexp parser: at least one named capture must be supplied")

    def read(line: str) -> _Found:
        found = regex.search(line)
        return found.groupdict("") if found else {}, None

    return _extracting(
        read, lambda lines, chars: lines * (70 + 15 * regex.groups) + search_samples(regex, chars)
    )


def pattern(text: str) -> Stage:
    shape = Pattern(text)
    if not shape.names:
        raise ParseError("parse error : invalid pattern parser: at least one capture is required")
    return _extracting(lambda line: (shape.captures(line), None), lambda lines, _: lines * shape.samples)
