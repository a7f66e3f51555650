"""`python -m incident_env` is the `incident-env` program."""

import sys

from incident_env.cli import main

if __name__ == "__main__":
    sys.exit(main())
