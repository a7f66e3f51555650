"""A curator that keeps what a task's outputs plainly show."""

from collections.abc import Iterator, Sequence

from incident_env.learning.model_free.clues import clues_in
from incident_env.learning.model_free.logbook import entries_in
from incident_env.learning.roles.budgeted_shell import Exchange
from incident_env.learning.roles.interfaces import Claim, Work
from incident_env.learning.roles.skills import Conflict, LearntSkill


class ModelFreeCurator:
    def extract(self, work: Work, known: Sequence[LearntSkill]) -> list[Claim]:
        return [
            Claim(skill=skill) for skill in (*_configurations(work), *_command(work), *_reflections(work))
        ]

    def read_log(self, log: str, known: Sequence[LearntSkill]) -> list[Claim]:
        return [Claim(skill=skill) for skill in entries_in(log)]

    def confirms(self, skill: LearntSkill, output: str) -> bool:
        """A setting that the output gives another value is refuted."""
        shown = {clue.subject: clue.value for clue in clues_in(output)}
        return shown.get(skill.subject, skill.value) == skill.value

    def resolve(self, conflict: Conflict, known_output: str, challenger_output: str) -> LearntSkill | None:
        """Of two that both hold up, the later is nearer to the site as it is."""
        return conflict.challenger


def _configurations(work: Work) -> list[LearntSkill]:
    """The last that was seen of each."""
    found = {
        clue.subject: LearntSkill(
            kind="configuration",
            subject=clue.subject,
            statement=clue.statement,
            command=exchange.command,
            expect=clue.evidence,
            value=clue.value,
        )
        for exchange in work.exchanges
        for clue in clues_in(exchange.output)
    }
    return list(found.values())


def _command(work: Work) -> Iterator[LearntSkill]:
    """The one that did the job: a change, or else the last look."""
    useful = [each for each in work.exchanges if each.informative]
    changes = [each for each in useful if work.task.acts and each.output.startswith("deployment.apps/")]
    if work.verdict.done and useful:
        last, text = (changes or useful)[-1], work.task.text
        yield LearntSkill(
            kind="command", subject=text, statement=text, command=last.command, expect=_mark(last.output)
        )


def _mark(output: str) -> str:
    """What the next output will begin with too: a heading or an object's name, and no time or pod."""
    if output.startswith("{"):
        return '"status":"success"'
    first = output.split()[0]
    return "" if any(map(str.isdigit, first)) else first


def _reflections(work: Work) -> Iterator[LearntSkill]:
    """Each command that found nothing, with the first after it that did."""
    failures: list[Exchange] = []
    for exchange in work.exchanges:
        if exchange.informative:
            yield from (_reflection(failed, exchange) for failed in failures)
            failures = []
        elif not exchange.command.startswith("sleep"):
            failures.append(exchange)


def _reflection(failed: Exchange, worked: Exchange) -> LearntSkill:
    outcome = failed.output.partition("\n")[0][:120]
    return LearntSkill(
        kind="reflection",
        subject=f"after {failed.command}",
        statement=f"`{failed.command[:200]}` gets nowhere here: {outcome}",
        command=worked.command,
        expect=_mark(worked.output),
    )
