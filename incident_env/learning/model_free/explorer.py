"""Commands that need a site's conventions. What is not known, or proves wrong, is found by listing."""

import json
import math
import re
from collections.abc import Callable, Sequence

from incident_env.learning.model_free import clues
from incident_env.learning.roles.budgeted_shell import BudgetedShell, Exchange
from incident_env.learning.roles.skills import LearntSkill

API = "$PROMETHEUS_URL/api/v1"
LIST_METRICS = f"curl -s {API}/label/__name__/values"


class Stuck(Exception):
    """Why an order cannot be carried out."""


def query_command(query: str) -> str:
    return f"curl -sG {API}/query --data-urlencode 'query={query}'"


class Explorer:
    """It lasts for one task, and all of that task's agents share what it has found."""

    def __init__(self, shell: BudgetedShell) -> None:
        self.shell = shell
        self._facts: dict[str, str] = {}
        self._seen: set[str] = set()  # the facts that were found here, and not taken on trust

    def trust(self, skills: Sequence[LearntSkill]) -> None:
        self._facts = {each.subject: each.value for each in skills if each.value} | self._facts

    def run(self, command: str) -> str:
        """A command that needs no convention."""
        return _output(self.shell.run(command))

    def kubectl(self, service: str, words: str) -> str:
        """In `words`, {label} stands for the label that selects a service's pods."""

        def command() -> str:
            head, newline, rest = words.replace("{label}", self._facts[clues.SELECTOR]).partition("\n")
            return f"kubectl -n {self._facts[clues.NAMESPACE]} {head}{newline}{rest}"

        return self._tried(command, (clues.NAMESPACE, clues.SELECTOR), lambda: self.find_service(service))

    def requests(self, service: str, query: str) -> str:
        """In `query`, METRIC stands for the latency histogram, OWN for its matcher and STATUS for a label."""

        def command() -> str:
            facts = self._facts
            own = f'{facts[clues.JOB_LABEL]}="{facts[clues.JOB].replace(clues.SERVICE, service)}"'
            names = {"METRIC": facts[clues.HISTOGRAM], "OWN": own, "STATUS": facts[clues.STATUS_LABEL]}
            return query_command(re.sub("|".join(names), lambda match: names[match[0]], query))

        needed = (clues.HISTOGRAM, clues.JOB_LABEL, clues.JOB, clues.STATUS_LABEL)
        return self._tried(command, needed, lambda: self.find_series(service))

    def find_service(self, service: str) -> str:
        """A Service shows both namespace and selector, and is there even if its deployment is not."""
        return self._read(f"kubectl get services -A -o wide | grep ' {service} '")

    def find_histograms(self) -> list[str]:
        names = json.loads(self.run(LIST_METRICS))["data"]
        return [name.removesuffix("_bucket") for name in names if name.endswith("_bucket")]

    def find_series(self, service: str) -> str:
        """All the histograms are tried at once, on the pods that are named after the service."""
        counts = "|".join(f"{name}_count" for name in self.find_histograms())
        return self._read(query_command(f'topk(20, {{__name__=~"{counts}",pod=~"{service}-[^-]+-[^-]+"}})'))

    def _read(self, command: str) -> str:
        output = self.run(command)
        for clue in clues.clues_in(output):
            self._facts[clue.subject] = clue.value
            self._seen.add(clue.subject)
        return output

    def _tried(self, command: Callable[[], str], needed: Sequence[str], find: Callable[[], object]) -> str:
        if self._facts.keys() >= set(needed):
            exchange = self.shell.run(command())
            if exchange.informative or self._seen >= set(needed) or "Forbidden" in exchange.output:
                return _output(exchange)
        find()
        if missing := [subject for subject in needed if subject not in self._seen]:
            raise Stuck(f"The listing does not show the {missing[0]}.")
        return self.run(command())


def figure(output: str) -> float:
    """The one value of a query."""
    series = clues.series_in(output)
    if not series or not math.isfinite(series[0][1]):
        raise Stuck("The query gives no number.")
    return round(series[0][1], 3)


def _output(exchange: Exchange) -> str:
    if not exchange.informative:
        raise Stuck(exchange.output.partition("\n")[0][:300])
    return exchange.output
