"""The knowledge curator."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from incident_env.catalog.fields import Folded
from incident_env.learning.prompted.prompter import Command, Line, Prompter
from incident_env.learning.roles.interfaces import Claim, Work
from incident_env.learning.roles.skills import Conflict, Kind, LearntSkill

MAX_CLAIMS = 12  # from one task or log


class _Claim(BaseModel):
    kind: Annotated[Kind, Folded]
    subject: Line = Field(min_length=1)
    statement: Line = Field(min_length=1)
    command: Command = Field(min_length=1)
    expect: Line = Field(min_length=1)
    value: Line = ""
    contradicts: Line = ""


class _Claims(BaseModel):
    skills: list[_Claim]


class _Finding(BaseModel):
    holds: bool


class _Ruling(BaseModel):
    right: Annotated[Literal["known", "challenger", "unsure"], Folded]


class PromptedCurator:
    def __init__(self, prompter: Prompter) -> None:
        self._prompter = prompter

    def extract(self, work: Work, known: Sequence[LearntSkill]) -> list[Claim]:
        return _claims(self._prompter.ask("curator", _Claims, work=work, log="", skills=known))

    def read_log(self, log: str, known: Sequence[LearntSkill]) -> list[Claim]:
        return _claims(self._prompter.ask("curator", _Claims, work=None, log=log, skills=known))

    def confirms(self, skill: LearntSkill, output: str) -> bool:
        said = self._prompter.ask("validator", _Finding, skill=skill, output=output)
        return said is not None and said.holds

    def resolve(self, conflict: Conflict, known_output: str, challenger_output: str) -> LearntSkill | None:
        sides = {
            "known": (conflict.known, known_output),
            "challenger": (conflict.challenger, challenger_output),
        }
        said = self._prompter.ask("arbiter", _Ruling, sides=sides)
        return sides[said.right][0] if said and said.right in sides else None


def _claims(said: _Claims | None) -> list[Claim]:
    claims = []
    for each in said.skills[:MAX_CLAIMS] if said else ():
        value = (each.value or each.expect) if each.kind == "configuration" else ""
        skill = LearntSkill(**each.model_dump(exclude={"contradicts", "value"}), value=value)
        claims.append(Claim(skill=skill, contradicts=each.contradicts))
    return claims
