"""Where `eval` plays: in this process, on `--workers` processes, or on `--ray`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from incident_env.cli import terminal
from incident_env.evaluation.crew import Site
from incident_env.evaluation.ledger import Ledger
from incident_env.evaluation.process_workers import process_site
from incident_env.evaluation.runs import Run


@dataclass(frozen=True)
class SiteFlags:
    workers: int | None
    ray: str | None
    concurrency: int  # on each worker

    def check(self) -> None:
        """Before anything is written."""
        if self.ray is not None:
            from incident_env.evaluation.ray_workers import check_address

            check_address(self.ray)

    @contextmanager
    def open(self, run: Run, ledger: Ledger) -> Iterator[Site]:
        first = next(ledger.missing(), None)
        if first and self.ray is not None:
            from incident_env.evaluation.ray_workers import ray_site

            with ray_site(run, self.ray, self.workers) as site:
                terminal.note(f"Playing on up to {site.workers} Ray workers, as CPUs come free for them.")
                yield site
        elif first and self.workers:
            with process_site(run, first, self.workers) as site:
                yield site
        else:
            yield Site()
