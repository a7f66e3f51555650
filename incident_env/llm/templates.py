"""The prompts that ship with this package, as Jinja templates."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_templates = Environment(
    loader=PackageLoader("incident_env.llm", "."),
    undefined=StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
_templates.filters["signed"] = "{:+.2f}".format


def render(name: str, **values: object) -> str:
    return _templates.get_template(f"{name}.md.jinja").render(values).strip()
