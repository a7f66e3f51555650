"""A generated site's conventions. They are drawn apart from its services, so they move no physics."""

from typing import Any

from incident_env.world.draws import Draws

_FIRMS = (
    *("acme", "atlas", "aurora", "beacon", "cobalt", "comet", "delta", "ember", "fjord", "harbor", "indigo"),
    *("juniper", "kestrel", "lumen", "maple", "nimbus", "onyx", "pluto", "quartz", "tundra", "vega"),
    "zephyr",
)
_NAMESPACES = ("{}", "{}-prod", "prod-{}", "{}-apps", "{}-live", "{}-platform", "team-{}", "{}-eu1")
_SELECTORS = (
    *("app", "name", "service", "component", "k8s-app", "run", "workload"),
    *("app.kubernetes.io/name", "app.kubernetes.io/component", "io.kompose.service", "{}.example/service"),
)
_IMAGES = ("{}/", "registry.{}.example/", "registry.{}.example/apps/", "images.{}.example/prod/", "{}hq/")
_JOBS = ("{service}", "{namespace}/{service}", "{namespace}-{service}", "{service}-metrics", "svc/{service}")
_JOB_LABELS = ("job", "job", "service", "app", "application", "workload", "kubernetes_name")
_METRICS = (  # a counter of requests, if the histogram's own count is not all there is, and that histogram
    ("http_requests_total", "http_request_duration_seconds"),
    ("http_server_requests_total", "http_server_request_duration_seconds"),
    ("requests_total", "request_latency_seconds"),
    ("api_requests_total", "api_response_time_seconds"),
    ("rpc_server_handled_total", "rpc_server_handling_seconds"),
    ("{}_requests_total", "{}_request_duration_seconds"),
    ("{}_http_responses_total", "{}_http_latency_seconds"),
    ("", "http_server_requests_seconds"),
    ("", "request_duration_seconds"),
)
_PROBE_PATHS = ("/health", "/healthz", "/ready", "/-/healthy", "/status", "/ping", "/actuator/health")


def draw_conventions(draws: Draws) -> dict[str, Any]:
    """The fields of `Conventions`."""
    firm = draws.choice(_FIRMS)
    counter, histogram = draws.choice(_METRICS)
    return {
        "namespace": draws.choice(_NAMESPACES).format(firm),
        "selector": draws.choice(_SELECTORS).format(firm),
        "image": draws.choice(_IMAGES).format(firm) + "{service}",
        "port": draws.choice((80, 3000, 5000, 8000, 8080, 8081, 9000)),
        "probe": {
            "path": draws.choice(_PROBE_PATHS),
            "initial_delay_s": draws.choice((3, 5, 10, 15)),
            "period_s": draws.choice((3, 5, 10, 15)),
            "timeout_s": draws.choice((1, 2, 3)),
            "failures": draws.choice((2, 3, 5)),
        },
        "cpu_request": draws.choice((0.25, 0.5, 0.8, 1.0)),
        "memory_request": draws.choice((0.5, 0.75, 1.0)),
        "job_label": draws.choice(_JOB_LABELS),
        "job": draws.choice(_JOBS),
        "request_counter": counter.format(firm),
        "latency_histogram": histogram.format(firm),
        "status_label": draws.choice(("status", "code", "status_code", "http_status", "response_code")),
        "route_label": draws.choice(("route", "handler", "path", "endpoint", "uri", "operation")),
    }
