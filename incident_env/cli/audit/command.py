"""`incident-env audit`."""

import json
from typing import Annotated

from typer import Exit, Option

from incident_env.cli import flags, terminal
from incident_env.errors import InputError

OVER_A_LIMIT = 1
MAX_EPISODES = 10_000


def audit(
    task: Annotated[
        list[str] | None,
        Option(
            metavar="ID", help="A task to audit; may be repeated. By default, the generated assisted ones."
        ),
    ] = None,
    agent: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="An agent to play; may be repeated. By default, every one of the audit's."
        ),
    ] = None,
    episodes: Annotated[
        int, Option(metavar="N", min=1, max=MAX_EPISODES, help="Incidents with a real cause, for each task.")
    ] = 500,
    rewards: Annotated[
        bool | None,
        Option("--rewards-only/--no-rewards", help="Audit only the training rewards, or leave them out."),
    ] = None,
    split: flags.Split = "test",
    salt: flags.Salt = None,
    topology: flags.Topology = None,
    faults: flags.Faults = None,
    dials: flags.Dials = None,
    reward: flags.Reward = None,
    max_steps: flags.MaxSteps = None,
    interface: flags.Interface = None,
    catalog: flags.Catalog = None,
    as_json: flags.Json = False,
) -> None:
    """Measure what shortcuts score without investigating, and what they earn in training.

    Exits with 1 if one of them is over its limit.

    \b
    Examples:
      incident-env audit
      incident-env audit --task medium --episodes 100 --json
      incident-env audit --task kubernetes --episodes 100
      incident-env audit --interface shell --agent unready-pod --agent topk-errors
    """
    from incident_env.catalog.loader import open_catalog
    from incident_env.cli.audit.tables import print_audit
    from incident_env.episode.arguments import Arguments
    from incident_env.episode.resolution import resolve
    from incident_env.evaluation.audit.limits import is_held
    from incident_env.evaluation.audit.playing import agents_of, audit_task
    from incident_env.evaluation.audit.report import AuditReport
    from incident_env.evaluation.audit.rewards import FEWEST_EPISODES, MOST_EPISODES, audit_rewards

    shared = Arguments.parse(
        split=split,
        salt=salt,
        topology=topology,
        faults=faults,
        dials=dials,
        reward=reward,
        max_steps=max_steps,
        interface=interface,
        catalog=catalog,
    )
    known = open_catalog(shared.catalog)
    named = [known.task(Arguments.parse(task_id=name).task_id) for name in task or ()]
    tasks = {each.id: each for each in named or [each for each in known.tasks() if each.recipe]}
    if len(sorts := {bool(each.raw) for each in tasks.values()}) > 1:
        raise InputError("raw tasks have shortcuts of their own, so audit them in a run of their own")
    agents = agents_of(shared, agent or (), raw=True in sorts)
    checked = {name: resolve(shared.model_copy(update={"task_id": name})) for name in tasks}
    scored = [] if rewards else list(tasks)
    wanted = not agent and (episodes >= FEWEST_EPISODES if rewards is None else rewards)
    rewarded, played = (
        [name for name in tasks if wanted and tasks[name].recipe],
        min(episodes, MOST_EPISODES),
    )
    if rewards and not rewarded:
        raise InputError("--rewards-only takes no --agent, and needs a task that is neither classic nor raw")
    with terminal.counting("incidents", episodes * len(scored) + played * len(rewarded)) as on_incident:
        audits = {name: audit_task(checked[name], agents, episodes, on_incident) for name in scored}
        earned = {name: audit_rewards(checked[name], played, on_incident) for name in rewarded}
    held = {name: audits[name] for name in scored if is_held(tasks[name])}
    report = AuditReport(shared, agents, episodes, audits, held, earned)
    if as_json:
        print(json.dumps(report.as_json()))
    else:
        print_audit(report)
    if report.breaches:
        raise Exit(OVER_A_LIMIT)
