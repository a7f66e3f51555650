"""Whether a path that an agent gives is that of the field at fault."""

import re
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from incident_env.kube.api.objects import Object

MOST_WORDS = 40  # of a path, beyond which it is not read

_STEP = re.compile(r"[^./\[\]'\"\\{}()?@=$*\s]+")
_BY_NAME = re.compile(r"\[\??\(?@?\.?name *==?")  # as in containers[name=app] and env[?(@.name=="PORT")]


class _Step(NamedTuple):
    word: str
    member_of: str = ""  # the list, if it picks a member of one
    exists: bool = True  # in the object, under the step before it


def words_of(path: str) -> list[str]:
    return _STEP.findall(_BY_NAME.sub("[", path.lower()))


def is_right(path: str, fields: Sequence[str], whole: Object | None) -> bool:
    """A path may go on into a field that is wrong, unless a deeper one says where in it the mistake is."""
    claimed, rights = _read(path, whole), [_read(each, whole) for each in fields]
    for right in rights:
        is_deepest = not any(other != right and other[: len(right)] == right for other in rights)
        ends = range(1, len(claimed) + 1) if is_deepest else [len(claimed)]
        if any(_ends_in(claimed[:end], right) for end in ends):
            return True
    return False


def _ends_in(claimed: list[_Step], right: list[_Step]) -> bool:
    """What comes just before its end must fit too, or `requests.memory` would do for `limits.memory`."""
    members = {step.member_of: step.word for step in right if step.member_of}
    if any(members.get(step.member_of, step.word) != step.word for step in claimed):
        return False
    words = [step.word for step in right]
    # Where the answer picks no member of a list, any will do.
    said = [step.word for step in claimed if not step.member_of or step.word in words]
    # One path cannot stand for several: it may leave the object only along the right one.
    strayed = next((place for place, step in enumerate(claimed) if not step.exists), len(claimed))
    beyond = [step.word for step in claimed[max(strayed - 1, 0) :] if not step.member_of]
    return said[-1:] == words[-1:] and all(each in words for each in (*said[-2:], *beyond))


def _read(path: str, whole: Object | None) -> list[_Step]:
    """A list's member goes by its name, however the path picks it. One that has no name is left out."""
    words, steps = words_of(path)[:MOST_WORDS], list[_Step]()
    part: object = whole
    while words:
        if (word := words.pop(0)).isdecimal():
            continue
        part = _nearest(part, word)
        steps.append(_Step(word, exists=part is not None))
        for place, member in enumerate(part if isinstance(part, list) else ()):
            name = words_of(str(member.get("name", ""))) if isinstance(member, dict) else []
            if taken := next((each for each in ([str(place)], name) if each == words[: len(each)]), None):
                steps += [_Step(".".join(name), word)] * bool(name)
                words, part = words[len(taken) :], member
                break
    return steps


def _nearest(part: object, key: str) -> object:
    """The value of the shallowest field of that name, since a path may leave steps out."""
    parts = deque([part])
    while parts:
        if isinstance(each := parts.popleft(), dict):
            for name, value in each.items():
                if name.lower() == key:
                    return value
            parts += each.values()
        elif isinstance(each, list):
            parts += each
    return None
