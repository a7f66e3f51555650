"""The Jinja templates that ship with a package. Most of them are prompts."""

from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def templates_of(package: str, **options: Any) -> Environment:
    loader = PackageLoader(package, ".")
    return Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, auto_reload=False, **options
    )


def renderer(package: str) -> Callable[..., str]:
    """A function that fills in the package's NAME.md.jinja, given NAME and the values as keywords."""
    templates = templates_of(package)
    templates.filters["signed"] = "{:+.2f}".format

    def render(name: str, **values: object) -> str:
        return templates.get_template(f"{name}.md.jinja").render(values).strip()

    return render


render = renderer("incident_env.llm")
