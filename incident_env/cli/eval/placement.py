"""Where `eval` plays: in this process, on `--workers` processes, or on `--ray`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from incident_env.cli import terminal
from incident_env.evaluation.run_store import RunStore
from incident_env.evaluation.runs import Run
from incident_env.evaluation.workers.processes import on_processes
from incident_env.evaluation.workers.worker_pool import Placement


@dataclass(frozen=True)
class PlacementFlags:
    workers: int | None
    ray: str | None
    concurrency: int  # on each worker

    def check(self) -> None:
        """Before anything is written."""
        if self.ray is not None:
            from incident_env.evaluation.workers.ray_actors import check_address

            check_address(self.ray)

    @contextmanager
    def open(self, run: Run, store: RunStore) -> Iterator[Placement]:
        first = next(store.missing(), None)
        if first and self.ray is not None:
            from incident_env.evaluation.workers.ray_actors import on_ray

            with on_ray(run, self.ray, self.workers) as placement:
                terminal.note(
                    f"Playing on up to {placement.workers} Ray workers, as CPUs come free for them."
                )
                yield placement
        elif first and self.workers:
            with on_processes(run, first, self.workers) as placement:
                yield placement
        else:
            yield Placement()
