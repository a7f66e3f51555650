"""The part of Go's templates that `line_format` and `label_format` are written in: values and functions."""

import json
import re
from collections.abc import Callable
from typing import Any

from incident_env.backends.loki.logql.filters import SEARCH_SAMPLES, regex_of, search_samples
from incident_env.backends.loki.logql.limits import Meter, check_length
from incident_env.backends.loki.logql.tokens import unquoted
from incident_env.backends.promql.limits import MAX_NESTING
from incident_env.backends.promql.values import Labels, ParseError

_STRING = r""""(?:[^"\\]|\\.)*+"|`[^`]*+`"""
_ACTION = re.compile(rf"""\{{\{{(-\s)?((?:{_STRING}|[^"`])*?)(\s-)?\}}\}}""")
_WORD = re.compile(rf"{_STRING}|[.\w-]++|\S")
_VERB = re.compile(r"%(-?\d{0,3}(?:\.\d{1,3})?)([svq%])")
_REFERENCE = re.compile(r"\$(?:(\w+)|\{(\w+)\})", re.ASCII)

_Value = Callable[[str, Labels, Meter], Any]  # of a line and its labels


def _printf(form: str, *values: object) -> str:
    rest = iter(values)

    def filled(verb: re.Match[str]) -> str:
        if verb[2] == "%":
            return "%"
        text = str(next(rest, f"%!{verb[2]}(MISSING)"))
        return f"%{verb[1]}s" % (json.dumps(text, ensure_ascii=False) if verb[2] == "q" else text)

    return _VERB.sub(filled, form)


def _replace(old: str, new: str, text: str) -> str:
    check_length(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


def _replace_matches(meter: Meter, pattern: str, text: str, new: str) -> str:
    regex, chars = regex_of(pattern), len(text)

    def filled(found: Any) -> str:
        nonlocal chars
        meter.work(SEARCH_SAMPLES * (1 + regex.groups) + len(new) + search_samples(regex, len(text)))
        groups = {str(number): each for number, each in enumerate((found[0], *found.groups("")))}
        groups |= found.groupdict("")
        check_length(len(found[0]) * new.count("$"))
        written = _REFERENCE.sub(lambda name: groups.get(name[1] or name[2], ""), new)
        check_length(chars := chars + len(written) - len(found[0]))
        return written

    meter.work(SEARCH_SAMPLES + search_samples(regex, len(text)))
    return str(regex.sub(filled, text))


# Each has the types of its arguments. What comes down a pipe is the last of them.
_FUNCTIONS: dict[str, tuple[Callable[..., str], tuple[type, ...]]] = {
    **dict.fromkeys(("lower", "ToLower"), (str.lower, (str,))),
    **dict.fromkeys(("upper", "ToUpper"), (str.upper, (str,))),
    **dict.fromkeys(("trim", "TrimSpace"), (str.strip, (str,))),
    "trimPrefix": (lambda prefix, text: text.removeprefix(prefix), (str, str)),
    "trimSuffix": (lambda suffix, text: text.removesuffix(suffix), (str, str)),
    "trunc": (lambda count, text: text[:count] if count >= 0 else text[count:], (int, str)),
    "substr": (lambda start, end, text: text[max(start, 0) : end if end >= 0 else None], (int, int, str)),
    "default": (lambda fallback, text: text or fallback, (str, str)),
    "replace": (_replace, (str, str, str)),
    "regexReplaceAll": (_replace_matches, (str, str, str)),
    "printf": (_printf, ()),
}


def _invalid(reason: str) -> ParseError:
    return ParseError(f"parse error : invalid template: {reason}")


class Template:
    def __init__(self, text: str) -> None:
        self._parts: list[_Value] = []
        self.samples = 5  # what filling it in counts as
        trims = False
        while (start := text.find("{{")) >= 0:
            if not (action := _ACTION.match(text, start)):
                raise _invalid("unclosed action")
            before = text[:start].lstrip() if trims else text[:start]
            words = _WORD.findall(action[2])[::-1]
            self.samples += 5 * len(words)
            self._parts += [_constant(before.rstrip() if action[1] else before), _pipeline(words, 0)[0]]
            if words:
                raise _invalid(f'unexpected "{words[-1]}"')
            text, trims = text[action.end() :], bool(action[3])
        self._parts.append(_constant(text.lstrip() if trims else text))

    def filled(self, line: str, labels: Labels, meter: Meter) -> str:
        parts = [str(part(line, labels, meter)) for part in self._parts]
        check_length(chars := sum(map(len, parts)))
        if chars > 1000:
            meter.work(chars / 10)
        return "".join(parts)


def _constant(value: object) -> _Value:
    return lambda line, labels, meter: value


def _pipeline(words: list[str], depth: int) -> tuple[_Value, type]:
    """It takes its words from the end of the list."""
    piped: list[tuple[_Value, type]] = []
    while True:
        if (depth := depth + 1) > MAX_NESTING:
            raise _invalid(f"it is nested too deeply: the limit is {MAX_NESTING}")
        name, operands = words.pop() if words and words[-1] in _FUNCTIONS else "", []
        while words and words[-1] not in ("|", ")"):
            operands.append(_operand(words, depth))
        if not name and (len(operands) != 1 or piped):
            raise _invalid("a command needs one value, or a function")
        piped = [(_call(name, operands + piped), str)] if name else operands
        if words[-1:] != ["|"]:
            return piped[0]
        words.pop()


def _operand(words: list[str], depth: int) -> tuple[_Value, type]:
    word = words.pop()
    if word == "(":
        inner = _pipeline(words, depth)
        if not words:
            raise _invalid("unclosed left paren")
        words.pop()
        return inner
    if word == "__line__":
        return lambda line, labels, meter: line, str
    if re.fullmatch(r"\.\w+", word):
        return lambda line, labels, meter: labels.get(word[1:], ""), str
    if re.fullmatch(r"-?[0-9]{1,9}", word):
        return _constant(int(word)), int
    if word[0] not in '"`':
        raise _invalid(f'"{word}" is not supported. The functions are __line__, {", ".join(_FUNCTIONS)}')
    try:
        return _constant(unquoted(word)), str
    except ValueError as error:
        raise _invalid(str(error)) from None


def _call(name: str, operands: list[tuple[_Value, type]]) -> _Value:
    (function, wanted), given = _FUNCTIONS[name], tuple(kind for _, kind in operands)
    if given != wanted if wanted else given[:1] != (str,):
        raise _invalid(f"wrong number or type of args for {name}")

    def value(line: str, labels: Labels, meter: Meter) -> str:
        values = [operand(line, labels, meter) for operand, _ in operands]
        text = function(meter, *values) if function is _replace_matches else function(*values)
        check_length(len(text))
        if len(text) > 1000:
            meter.work(len(text) / 10)
        return text

    return value
