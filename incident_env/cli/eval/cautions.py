"""What a reader of `eval`'s scores must also know: why they may be low, and how far they can be trusted."""

from collections.abc import Iterator

from incident_env.evaluation.statistics.mistakes import Mistakes
from incident_env.evaluation.statistics.report import Report
from incident_env.evaluation.statistics.sample_size import NARROW
from incident_env.evaluation.statistics.summary import Summary

_WIDE = 2 * NARROW


def cautions(report: Report, groupings: list[str]) -> Iterator[str]:
    yield from _mistakes(report.overall.mistakes)
    yield from _wide_interval(report.overall)
    if report.split == "test" and "easy" in report.by["task"]:
        yield (
            "Nearly every test incident of easy has the same services, cause and fault type as one of train, "
            "so an agent that was trained there can answer from memory. Judge it on medium."
        )
    troubles, refused = report.troubles, report.overall.mistakes.refusals + report.fallback.mistakes.refusals
    failures = "Crashes of the program" if report.time_limit_s else "Exceptions in the agent"
    counts = {
        "Requests that one model refused or filtered, and the other answered": refused,
        "Provider errors, not scored": troubles.provider_errors,
        "Of those, refusals or content filters, which --fallback may get past": troubles.provider_refusals,
        f"{failures}, not scored": troubles.agent_errors,
        "Episodes with the rules' feedback in place of the judge's": report.unjudged,
        "Episodes whose mechanisms the server withholds": report.withheld if "mechanism" in groupings else 0,
    }
    yield from (f"{what}: {count:,}." for what, count in counts.items() if count)
    if report.program_endings["out_of_steps"]:
        yield "Each kubectl command and each query is a step: --max-steps gives more."


def _wide_interval(overall: Summary) -> Iterator[str]:
    low, high = overall.score.ci95 or (0.0, 0.0)
    if high - low > _WIDE and (needed := overall.incidents_needed):
        played = "one incident" if overall.score.incidents == 1 else f"{overall.score.incidents:,} incidents"
        yield (
            f"The score's interval is wide because it rests on {played}, and allows for others that would "
            f"score 0 or 1. About {needed:,} like these would make it {NARROW:g} wide."
        )


def _mistakes(mistakes: Mistakes) -> Iterator[str]:
    of_all = f"of {mistakes.actions:,}"
    if mistakes.nothing_was_played:
        yield "No action was valid, so the score says nothing about the agent's diagnosis."
    if mistakes.cut_off_replies:
        yield (
            f"Replies that hit the token limit: {mistakes.cut_off_replies:,} {of_all}. "
            "Raise it with --model-arg max_tokens=N; reasoning counts towards it."
        )
    if mistakes.format_errors:
        yield f"Replies that held no action as a JSON object: {mistakes.format_errors:,} {of_all}."
    if mistakes.invalid_actions:
        first = mistakes.first_invalid_reason
        yield f"Invalid actions: {mistakes.invalid_actions:,} {of_all}. The first: {first}"
