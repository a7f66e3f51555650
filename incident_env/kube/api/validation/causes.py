"""Why an object is invalid: each cause is a field and a complaint, in the server's words."""

import json
from collections.abc import Collection, Hashable, Iterator
from typing import Any

from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object
from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.api.validation import names

PROTOCOLS = ("SCTP", "TCP", "UDP")
NON_NEGATIVE = "must be greater than or equal to 0"
MAX_CAUSES = 100
MAX_SHOWN_CHARACTERS = 2000  # of one value, since many causes may show the same large one


def members(part: Object, field: str, path: str) -> Iterator[tuple[Any, str]]:
    """Each member of a list that may be left out, with its path."""
    for index, member in enumerate(part.get(field, ())):
        yield member, f"{path}.{field}[{index}]" if path else f"{field}[{index}]"


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text if len(text) <= MAX_SHOWN_CHARACTERS else f"{text[:MAX_SHOWN_CHARACTERS]}..."


class Causes:
    def __init__(self) -> None:
        self.found: list[Object] = []

    def refusal(self, kind: Kind, name: str) -> ApiError:
        lines = list(dict.fromkeys(f"{cause['field']}: {cause['message']}" for cause in self.found))
        summary = lines[0] if len(lines) == 1 else f"[{', '.join(lines)}]"
        subject = {"name": name, "group": kind.group, "kind": kind.name, "causes": self.found}
        details = {key: value for key, value in subject.items() if value}
        return ApiError(
            "Invalid",
            f"{kind.name}.{kind.group}".rstrip(".") + f" {quoted(name)} is invalid: {summary}",
            details,
        )

    def _add(self, reason: str, path: str, *parts: str) -> None:
        if len(self.found) == MAX_CAUSES:
            return
        self.found.append(
            {"reason": f"FieldValue{reason}", "message": ": ".join(filter(None, parts)), "field": path}
        )

    def required(self, path: str, detail: str = "") -> None:
        self._add("Required", path, "Required value", detail)

    def invalid(self, path: str, value: Any, detail: str) -> None:
        """A value of `...` is not shown."""
        self._add("Invalid", path, "Invalid value", "" if value is ... else _shown(value), detail)

    def forbidden(self, path: str, detail: str) -> None:
        self._add("Forbidden", path, "Forbidden", detail)

    def duplicate(self, path: str, value: Any, detail: str = "") -> None:
        self._add("Duplicate", path, "Duplicate value", _shown(value), detail)

    def not_found(self, path: str, value: Any) -> None:
        self._add("NotFound", path, "Not found", _shown(value))

    def choice(self, path: str, value: Any, choices: Collection[str]) -> None:
        if value not in choices:
            supported = f"supported values: {', '.join(map(quoted, choices))}"
            self._add("NotSupported", path, "Unsupported value", _shown(value), supported)

    def needed_choice(self, path: str, value: Any, choices: Collection[str]) -> None:
        if value:
            self.choice(path, value, choices)
        else:
            self.required(path)

    def optional_choice(self, part: Object, field: str, path: str, choices: Collection[str]) -> None:
        if field in part:
            self.choice(f"{path}.{field}".lstrip("."), part[field], choices)

    def form(self, path: str, text: str, rule: names.Rule) -> None:
        for complaint in rule(text):
            self.invalid(path, text, complaint)

    def needed_form(self, path: str, text: str | None, rule: names.Rule, detail: str = "") -> None:
        if text:
            self.form(path, text, rule)
        else:
            self.required(path, detail)

    def optional_form(self, part: Object, field: str, path: str, rule: names.Rule) -> None:
        if field in part:
            self.form(f"{path}.{field}".lstrip("."), part[field], rule)

    def present(self, part: Object, path: str, *fields: str) -> None:
        for field in fields:
            if not part.get(field):
                self.required(f"{path}.{field}".lstrip("."))

    def non_negative(self, part: Object, path: str, *fields: str) -> None:
        for field in fields:
            if part.get(field, 0) < 0:
                self.invalid(f"{path}.{field}", part[field], NON_NEGATIVE)

    def between(self, path: str, value: int, lowest: int, highest: int) -> None:
        if not lowest <= value <= highest:
            self.invalid(path, value, f"must be between {lowest} and {highest}, inclusive")

    def port(self, path: str, port: int | str) -> None:
        if isinstance(port, str):
            self.form(path, port, names.port_name)
        else:
            self.between(path, port, 1, 65535)

    def unique(self, path: str, value: Hashable, seen: set[Any]) -> None:
        if value in seen:
            self.duplicate(path, value)
        seen.add(value)

    def immutable(self, part: Object, old: Object, path: str, *fields: str) -> None:
        for field in fields:
            if part.get(field) != old.get(field):
                self.invalid(f"{path}.{field}".lstrip("."), part.get(field), "field is immutable")

    def one_of(self, part: Object, path: str, fields: Collection[str], what: str) -> str | None:
        """Returns the first of the fields that is set."""
        given = [field for field in fields if field in part]
        if not given:
            self.required(path, f"must specify a {what}")
        for field in given[1:]:
            self.forbidden(f"{path}.{field}", f"may not specify more than 1 {what}")
        return given[0] if given else None

    def count_or_share(self, path: str, value: int | str, *, capped: bool = True) -> int:
        """Checks a number or a percentage, and returns its figure, or 0 if it has none."""
        if isinstance(value, int):
            if value < 0:
                self.invalid(path, value, NON_NEGATIVE)
            return value
        self.form(path, value, names.percent)
        figure = 0 if names.percent(value) else int(value[:-1])
        if capped and figure > 100:
            self.invalid(path, value, "must not be greater than 100%")
        return figure
