"""Silences. Alertmanager has no volume, so they last only as long as its pod."""

import json
import re
from typing import Any, NamedTuple

from incident_env.backends.alertmanager.wire import MAX_MATCHERS, Clock, Rejection, checked, filters
from incident_env.backends.forms import Form, rfc_3339_ms
from incident_env.backends.promql.labelling import LABEL_NAME
from incident_env.backends.promql.matchers import Matcher
from incident_env.backends.web import Request
from incident_env.kube.cluster import Cluster
from incident_env.kube.state.runs import PodRun

MAX_SILENCES, MAX_SILENCE_CHARS = 100, 4096

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_FIELDS: dict[str, type] = {
    "comment": str,
    "createdBy": str,
    "endsAt": str,
    "matchers": list,
    "startsAt": str,
}
_MATCHER_FIELDS: dict[str, type] = {"isRegex": bool, "name": str, "value": str}
_LATEST_MS = 253_370_764_800_000  # the start of the year 9999


class Silence(NamedTuple):
    """Its times are on the scene's clock."""

    id: str
    matchers: tuple[Matcher, ...]
    starts_ms: int
    ends_ms: int
    updated_ms: int
    author: str
    comment: str

    def state(self, now_ms: int) -> str:
        return "expired" if now_ms >= self.ends_ms else "pending" if now_ms < self.starts_ms else "active"


class Silences:
    def __init__(self, cluster: Cluster, pod: PodRun, clock: Clock) -> None:
        self._cluster, self._clock, self._owner = cluster, clock, pod.pod["metadata"]["uid"]
        owner, kept = cluster.notes.get(Silence, ("", ()))
        self._kept: dict[str, Silence] = {each.id: each for each in kept if owner == self._owner}

    def active(self) -> list[Silence]:
        return [each for each in self._kept.values() if each.state(self._clock.now_ms) == "active"]

    def listed(self, form: Form) -> list[dict[str, Any]]:
        """The active ones that end soonest come first, and the expired ones last."""

        def place(silence: Silence) -> tuple[int, int]:
            places = {"active": silence.ends_ms, "pending": silence.starts_ms, "expired": -silence.ends_ms}
            state = silence.state(self._clock.now_ms)
            return list(places).index(state), places[state]

        wanted = set(filters(form.all("filter")))
        return [
            self._shown(each) for each in sorted(self._kept.values(), key=place) if wanted <= {*each.matchers}
        ]

    def one(self, name: str) -> dict[str, Any]:
        return self._shown(self._found(name, 404))

    def expire(self, name: str) -> None:
        silence, now_ms = self._found(name, 500), self._clock.now_ms
        if silence.state(now_ms) != "expired":
            self._keep(
                silence._replace(starts_ms=min(silence.starts_ms, now_ms), ends_ms=now_ms, updated_ms=now_ms)
            )

    def post(self, request: Request) -> dict[str, str]:
        """A silence whose matchers are changed expires, and a new one takes its place."""
        now_ms, new = self._clock.now_ms, _posted(request, self._clock.now_ms)
        if new.id and new.id not in self._kept:
            raise Rejection(404, "silence not found")
        old = self._kept.get(new.id)
        state = old.state(now_ms) if old and old.matchers == new.matchers else "expired"
        begins_alike = old and old.starts_ms // 1000 == new.starts_ms // 1000
        if (state == "active" and begins_alike) or (state == "pending" and new.starts_ms >= now_ms):
            self._keep(new)
        else:
            if len(self._kept) >= MAX_SILENCES:
                raise Rejection(400, f"exceeded maximum number of silences: {MAX_SILENCES}")
            if old:
                self.expire(old.id)
            self._keep(new := new._replace(id=self._cluster.new_uid(), starts_ms=max(new.starts_ms, now_ms)))
        return {"silenceID": new.id}

    def _found(self, name: str, status: int) -> Silence:
        if not _UUID.fullmatch(name):
            raise Rejection(422, f'silenceID in path must be of type uuid: "{name}"', 601)
        if name not in self._kept:
            raise Rejection(status, "" if status == 404 else "silence not found")
        return self._kept[name]

    def _keep(self, silence: Silence) -> None:
        self._kept[silence.id] = silence
        self._cluster.notes[Silence] = self._owner, tuple(self._kept.values())

    def _shown(self, silence: Silence) -> dict[str, Any]:
        return {
            "id": silence.id,
            "status": {"state": silence.state(self._clock.now_ms)},
            "updatedAt": self._clock.text(silence.updated_ms),
            "comment": silence.comment,
            "createdBy": silence.author,
            "endsAt": self._clock.text(silence.ends_ms),
            "matchers": [
                {
                    "isEqual": not each.negated,
                    "isRegex": each.is_pattern,
                    "name": each.name,
                    "value": each.value,
                }
                for each in silence.matchers
            ],
            "startsAt": self._clock.text(silence.starts_ms),
        }


def _posted(request: Request, now_ms: int) -> Silence:
    if (kind := request.content_type.partition(";")[0].strip().lower()) != "application/json":
        raise Rejection(415, f'unsupported media type "{kind}", only [application/json] are allowed', 415)
    if len(request.body) > MAX_SILENCE_CHARS:
        raise Rejection(400, f"silence exceeded maximum size: the limit is {MAX_SILENCE_CHARS} characters")
    try:
        body = _having(json.loads(request.body), _FIELDS, "")
    except (ValueError, RecursionError):
        raise _unreadable("it is not JSON") from None
    matchers = _matchers(body["matchers"])
    starts_ms, ends_ms = rfc_3339_ms(body["startsAt"]), rfc_3339_ms(body["endsAt"])
    if starts_ms is None or ends_ms is None or ends_ms > _LATEST_MS:
        raise _unreadable("startsAt and endsAt must be times in RFC 3339")
    if starts_ms >= ends_ms:
        raise Rejection(400, "Failed to create silence: start time must be before end time")
    if ends_ms < now_ms:
        raise Rejection(400, "Failed to create silence: end time can't be in the past")
    times_ms = starts_ms, min(ends_ms, _LATEST_MS), now_ms
    return Silence(str(body.get("id") or ""), matchers, *times_ms, body["createdBy"], body["comment"])


def _matchers(written: list[Any]) -> tuple[Matcher, ...]:
    if not written:
        raise Rejection(422, "matchers in body should have at least 1 items", 612)
    if len(written) > MAX_MATCHERS:
        raise Rejection(400, f"silence invalid: too many matchers: the limit is {MAX_MATCHERS}")
    matchers = []
    for place, each in enumerate(written):
        _having(each, _MATCHER_FIELDS, f"matchers.{place}.")
        complaint = f"silence invalid: invalid label matcher {place}: "
        if not LABEL_NAME.fullmatch(each["name"]):
            raise Rejection(400, f'{complaint}invalid label name "{each["name"]}"')
        matcher = Matcher(each["name"], each["value"], each["isRegex"], each.get("isEqual") is False)
        matchers.append(checked(matcher, complaint))
    if all(each.accepts("") and not each.negated for each in matchers):
        raise Rejection(400, "silence invalid: at least one matcher must not match the empty string")
    return tuple(matchers)


def _having(written: Any, fields: dict[str, type], path: str) -> dict[str, Any]:
    if not isinstance(written, dict):
        raise _unreadable(f"{path.rstrip('.') or 'it'} is no object")
    for name, kind in fields.items():
        if written.get(name) is None:
            raise Rejection(422, f"{path}{name} in body is required", 602)
        if not isinstance(written[name], kind):
            raise _unreadable(f"{path}{name} is of the wrong type")
    return written


def _unreadable(reason: str) -> Rejection:
    return Rejection(400, f'parsing silence body from "" failed, because {reason}', 400)
