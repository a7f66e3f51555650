"""Starts a worker, when it is run as a script whose arguments are the paths to import from."""

import sys
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    sys.path[:] = sys.argv[1:]
    # The package's own __init__ loads Gymnasium and NumPy, which a worker has no use for.
    package = sys.modules["incident_env"] = ModuleType("incident_env")
    package.__path__ = [str(Path(__file__).parents[2])]

    from incident_env.shell.bash.worker import main

    main()
