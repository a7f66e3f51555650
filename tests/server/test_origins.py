import pytest
from starlette.datastructures import Headers
from websockets.exceptions import InvalidStatus

from incident_env.errors import InputError
from incident_env.server import ServerSettings
from incident_env.server.origins import objection
from incident_env.server.refusal import CLUSTER_APIS


@pytest.mark.parametrize("path", ["/reset", "/mcp", "/health", *(f"/{api}/x/api" for api in CLUSTER_APIS)])
@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://127.0.0.1:1", "http://[", ""])
def test_a_page_of_another_origin_is_refused(server, path, origin):
    answer = server.http.post(path, headers={"Origin": origin})
    assert answer.status_code == 403
    assert "--allow-host" in answer.text


def test_a_socket_is_for_the_servers_own_pages_too(server):
    with pytest.raises(InvalidStatus, match="403"):
        server.socket(origin="https://other.example")
    assert server.socket(origin=server.url).ask("reset")["type"] == "observation"


@pytest.mark.parametrize(
    ("host", "status"),
    [("rebound.example:80", 403), ("localhost.example", 403), ("LOCALHOST:80", 200), ("[::1]:80", 200)],
)
def test_on_loopback_only_names_that_no_site_controls_are_taken(server, host, status):
    assert server.http.get("/tasks", headers={"Host": host, "Origin": f"http://{host}"}).status_code == status


def test_off_loopback_any_name_will_do():
    headers = Headers({"host": "sim.example"})
    assert objection(headers, "192.0.2.1", ()) is None
    assert objection(headers, "::ffff:127.0.0.1", ())


def test_an_operator_may_allow_a_name(start):
    server = start(allowed_hosts=[" Sim.Example"])
    for headers in ({"Host": "sim.example"}, {"Origin": "https://sim.example:8443"}):
        assert server.http.get("/tasks", headers=headers).status_code == 200
    assert server.http.get("/tasks", headers={"Origin": "https://not.sim.example"}).status_code == 403
    with pytest.raises(InputError, match="no scheme"):
        ServerSettings.parse(allowed_hosts=["https://sim.example"])
