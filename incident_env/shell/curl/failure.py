"""curl's errors, by their exit statuses."""

BAD_URL = "URL using bad/illegal format or missing URL"


class Failure(Exception):
    """Of one transfer. `--silent` hides it."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"curl: ({status}) {reason}\n")
        self.status = status


class Misuse(Exception):
    """Of the command line."""

    def __init__(self, reason: str = "", status: int = 2) -> None:
        advice = "curl: try 'curl --help' or 'curl --manual' for more information\n"
        super().__init__(f"curl: {reason}\n{advice}" if reason else advice)
        self.status = status
