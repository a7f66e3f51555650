"""The stages that rewrite a line or its labels."""

import re
from collections.abc import Callable, Mapping, Sequence

from incident_env.backends.loki.logql.filters import Test
from incident_env.backends.loki.logql.limits import Meter
from incident_env.backends.loki.logql.stages import DETAILS, ERROR, Entry, Stage
from incident_env.backends.loki.logql.templates import Template
from incident_env.backends.promql.values import Labels

_COLOUR = re.compile(r"\x1b\[[0-9;]*+m")


def _rewriting(rewrite: Callable[[str, Labels, Meter], tuple[str, Labels]], samples: int) -> Stage:
    def apply(entries: list[Entry], stream: Labels, meter: Meter) -> list[Entry]:
        meter.work(len(entries) * samples)
        return [(at_ns, *rewrite(line, labels, meter)) for at_ns, line, labels in entries]

    return Stage(apply, rewrites=True)


def line_format(template: Template) -> Stage:
    return _rewriting(
        lambda line, labels, meter: (template.filled(line, labels, meter), labels), template.samples
    )


def label_format(sources: Mapping[str, str | Template]) -> Stage:
    """Each label comes from a template, or is another label renamed."""

    def rewrite(line: str, labels: Labels, meter: Meter) -> tuple[str, Labels]:
        new = labels.copy()
        for name, source in sources.items():
            if isinstance(source, Template):
                new[name] = source.filled(line, labels, meter)
            elif source in new:
                new[name] = new.pop(source)
        return line, new

    return _rewriting(rewrite, sum(5 if isinstance(each, str) else each.samples for each in sources.values()))


def choose_labels(named: Sequence[tuple[str, Test | None]], *, keep: bool) -> Stage:
    """`keep` or `drop`. A label with a test is meant only where it passes."""

    def rewrite(line: str, labels: Labels, meter: Meter) -> tuple[str, Labels]:
        meant = {name for name, test in named if not test or test.check(labels, meter) is not None}
        meant |= {ERROR, DETAILS} if keep else set()
        return line, {name: value for name, value in labels.items() if (name in meant) == keep}

    return _rewriting(rewrite, 10 + 3 * len(named))


def decolorize() -> Stage:
    return _rewriting(lambda line, labels, meter: (_COLOUR.sub("", line), labels), 5)
