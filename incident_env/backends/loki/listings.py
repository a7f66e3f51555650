"""The endpoints that list streams and their labels."""

from incident_env.backends.forms import BadData
from incident_env.backends.loki.logql.parsing import parse_selector
from incident_env.backends.loki.logql.stages import Logs
from incident_env.backends.loki.parameters import Parameters
from incident_env.backends.loki.reading import Reader
from incident_env.backends.prometheus.listings import MAX_SELECTORS
from incident_env.backends.promql.values import Labels
from incident_env.kube.visit import Visit


def series(visit: Visit, reader: Reader, parameters: Parameters) -> list[Labels]:
    found = _found(reader, parameters, parameters.all("match[]") + parameters.all("match"))
    return [dict(labels) for labels in sorted({tuple(each.items()) for each in found})]


def label_names(visit: Visit, reader: Reader, parameters: Parameters) -> list[str]:
    return sorted({name for labels in _found(reader, parameters, parameters.all("query")) for name in labels})


def label_values(name: str, visit: Visit, reader: Reader, parameters: Parameters) -> list[str]:
    found = _found(reader, parameters, parameters.all("query"))
    return sorted({labels[name] for labels in found if name in labels})


def _found(reader: Reader, parameters: Parameters, selectors: list[str]) -> list[Labels]:
    if len(selectors) > MAX_SELECTORS:
        raise BadData(f"too many selectors: the limit is {MAX_SELECTORS}")
    start_ns, end_ns = parameters.window()
    return [
        stream.labels
        for selector in selectors or [""]
        for stream in reader.streams(Logs(parse_selector(selector or "{}"), ()), start_ns, end_ns)
    ]
