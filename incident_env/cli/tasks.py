"""`incident-env tasks`."""

import json

from incident_env.cli import flags, terminal


def tasks(catalog: flags.Catalog = None, as_json: flags.Json = False) -> None:
    """List the tasks, without their answers.

    \b
    Example:
      incident-env tasks --json
    """
    from incident_env.catalog.loader import open_catalog

    rows = [
        {"task_id": task.id, "difficulty": task.difficulty, "max_steps": task.max_steps}
        for task in open_catalog(catalog).tasks()
    ]
    if as_json:
        print(json.dumps(rows))
    else:
        terminal.console().print(terminal.table(["task", "difficulty"], ["steps"], map(dict.values, rows)))
