"""The commands in a person's notes of an incident, each with what it was for."""

import hashlib
import re
from collections.abc import Iterator

from incident_env.learning.roles.skills import LearntSkill

_AS_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u00a0\u202f", "''\"\"  ", "\ufeff\u200b")
_LONG_DASH = re.compile("(?<= )[\u2013\u2014](?=([a-z]{2})?)(?=[A-Za-z])")  # an editor's, before a flag
_LEAD = r"[\s>*#|-]*(?:\d+[.)]\s+)?(?:\[?[\d:./TZ+ -]{4,40}(?:[AP]M|UTC)?\]?[\s:|-]*)?"  # a bullet or a time
_PROGRAM = r"(?:kubectl|curl)\s"
_TYPED = re.compile(rf"(?:\S{{0,80}}[$%>]\s+|PS \S{{1,80}}>\s*)?({_PROGRAM}.*)", re.IGNORECASE)
_QUOTED = re.compile(rf"`(?:\$ )?({_PROGRAM}[^`]*)`")


def entries_in(log: str) -> Iterator[LearntSkill]:
    """A command has a line of its own, or is in backticks. Its purpose is the latest prose."""
    text = _LONG_DASH.sub(lambda dash: "--" if dash[1] else "-", log.translate(_AS_TYPED))
    purpose, in_output = "", False
    for raw in re.sub(r"[ \t]?\\[ \t]*\n\s*", " ", "\n".join(text.splitlines())).splitlines():
        lead = re.match(_LEAD, raw)
        line = raw[lead.end() if lead else 0 :].strip()
        if typed := _TYPED.fullmatch(line):
            yield _entry(purpose, typed[1])
            in_output = True
        elif quoted := _QUOTED.findall(line):
            purpose = _QUOTED.sub("", line).strip(" .") or purpose
            yield from (_entry(purpose, command) for command in quoted)
        elif not line or line.startswith("```"):
            in_output = False
        elif not in_output or (lead and re.search(r"\d:\d\d|[*#-] ", lead[0])):
            purpose, in_output = line, False


def _entry(purpose: str, typed: str) -> LearntSkill:
    program, rest = typed.strip().split(maxsplit=1)
    command, said = f"{program.lower()} {rest}", " ".join(purpose.split())[:300].rstrip(":")
    deployment = re.search(r"\bdeploy(?:ment)?[/ ](\w[\w.-]*)", command)
    named = deployment[1] if deployment and not re.search(r"\blogs\b|jsonpath|\|", command) else ""
    subject = f"{said[:40]} {hashlib.sha256(ascii(command.split()).encode()).hexdigest()[:6]}"
    expect = '"status":"success"' if "/api/v1/" in command and "|" not in command else named
    statement = said or "A command from an incident's log."
    return LearntSkill(kind="command", subject=subject, statement=statement, command=command, expect=expect)
