"""What a player is told after an episode: the truth, feedback on each step, and the score's factors."""

from incident_env.cli import terminal
from incident_env.episode.briefing import is_raw
from incident_env.episode.records import HardResult, Record, Result, StepRecord

_TYPED_CHARS = 200  # a command may be pages long


def print_debriefing(record: Record) -> None:
    result = record.result
    rows = [(step.step, _typed(step), step.judge_feedback, f"{step.reward:+.2f}") for step in record.steps]
    steps = terminal.table(["step", "action", "feedback"], ["reward"], rows)
    factors = terminal.table(["factor", "measures"], ["value"])
    factors.add_row("found", "how much of the cause you named", f"{result.found:.2f}")
    factors.add_row(
        "recovered", "1 if the incident is dealt with, else 0.5", f"{0.5 + 0.5 * result.recovered:.2f}"
    )
    raw = is_raw(record.briefing_data)
    care = "no harm done, and nothing lost" if raw else "two kinds of evidence first, and no needless remedy"
    factors.add_row("care", care, f"{result.care:.2f}")
    factors.add_row("pace", "1 up to half the step limit, 0.8 at the limit", f"{result.pace:.2f}")
    factors.add_row("score", "their product", f"{result.score:.2f}", style="bold")
    causes = " and ".join(cause.in_words() for cause in result.causes)
    verdict = f"{_verdict(result, raw=raw)}. The cause: {causes or 'none, a false alarm'}."
    console = terminal.console()
    console.print("", steps, "", factors, "")
    if isinstance(result, HardResult):
        reference = [(step.why, step.command[:_TYPED_CHARS]) for step in result.reference]
        console.print(terminal.table(["the reference investigation", "command"], [], reference), "")
    console.print(terminal.one_line(verdict), style="bold")


def _verdict(result: Result, *, raw: bool) -> str:
    if result.success:
        return "Solved"
    if not result.rca_correct:
        return "Not solved"
    if not result.recovered:
        return "Diagnosed, but not repaired"
    return "Diagnosed and repaired, but with damage" if raw else "Diagnosed, but a remedy hit a wrong service"


def _typed(step: StepRecord) -> str:
    words = step.action if isinstance(step.action, str) else " ".join(map(str, step.action.values()))
    return words[:_TYPED_CHARS]
