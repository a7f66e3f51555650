"""Our Alertmanager against Debian's, which is sent the same alerts and then the same requests."""

import json
import re
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest

from incident_env.backends.alertmanager.api import CONFIG
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.server.clients.clock import CallerClock
from incident_env.server.loopback import staged
from tests.fixtures.tools import require
from tests.integration.servers import eventually, free_address, serving

pytestmark = pytest.mark.integration

ALERTMANAGER = Path(__file__).parents[2] / ".venv/alertmanager/usr/bin/prometheus-alertmanager"
TEMPLATE = Path(
    "/usr/share/prometheus/alertmanager/default.tmpl"
)  # Debian's build reads it from there alone.
UNKNOWN = "00000000-0000-4000-a000-000000000000"
TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z")
READS = [
    *(
        f"{path}?{query}"
        for path in ("alerts", "alerts/groups")
        for query in (
            "",
            "active=false",
            "silenced=false&inhibited=false",
            'filter=alertname="HighLatency"',
            "filter=job=~sock.*&filter=alertname!=HighLatency",
            'filter=missing=""',
            "receiver=on-.*",
            "receiver=on",
            "filter=x",
        )
    ),
    *("silences", 'silences?filter=alertname="HighLatency"', "receivers", "silence/abc", "nothing"),
]


def at(ahead_s):
    return datetime.fromtimestamp(int(time.time()) + ahead_s, UTC).isoformat()


def silence(**changes):
    matchers = [{"name": "alertname", "value": "HighLatency", "isRegex": False}]
    return {
        "matchers": matchers,
        "startsAt": at(-5),
        "endsAt": at(3600),
        "createdBy": "me",
        "comment": "known",
    } | changes


def clock_of(site):
    clock = CallerClock()
    clock.set(site.now_s, time.time())
    return clock


class Both:
    """Silences have other ids in each, so those are compared by the order in which they were first seen."""

    def __init__(self, site, real):
        self.site, self.real, self.ids = site, real, ([UNKNOWN], [UNKNOWN])

    def agree(self, method, target, body=None):
        """`{0}` stands for the id of a silence. Times may differ by as long as the tests take."""
        answers, times, (path, _, query) = [], [], f"/api/v2/{target}".partition("?")
        for ids in self.ids:
            own = body | {"id": body["id"].format(*ids)} if body and "id" in body else body
            if ids is self.ids[0]:
                parameters = {
                    name: httpx.QueryParams(query).get_list(name) for name in httpx.QueryParams(query)
                }
                clock = clock_of(self.site)
                own = json.loads(clock.posted(json.dumps(own)))
                sent = self.site.send("alertmanager", path.format(*ids), method, own, **parameters)
                status, text = sent.status, clock.in_text(sent.body)
            else:
                sent = self.real.request(method, path.format(*ids), params=query, json=own)
                status, text = sent.status_code, sent.text
            for name in re.findall(r"[0-9a-f]{8}-[0-9a-f-]{27}", text):
                ids += [name] * (name not in ids)
                text = text.replace(name, str(ids.index(name)))
            times.append([datetime.fromisoformat(each).timestamp() for each in TIME.findall(text)])
            answers.append((status, json.loads(TIME.sub("", text) or "null")))
        assert answers[0] == answers[1]
        assert times[0] == pytest.approx(times[1], abs=200)
        return answers[0][1]


@pytest.fixture(scope="module")
def both(watched, tmp_path_factory):
    require(ALERTMANAGER.exists() and TEMPLATE.exists(), "Alertmanager")
    folder, address, site = tmp_path_factory.mktemp("alertmanager"), free_address(), watched.fork()
    (folder / "config.yml").write_text(CONFIG)
    flags = {"config.file": folder / "config.yml", "storage.path": folder, "web.listen-address": address}
    command = [ALERTMANAGER, "--cluster.listen-address=", *(f"--{k}={v}" for k, v in flags.items())]
    with serving(command, address, "/-/ready") as real:
        alerts = json.loads(clock_of(site).in_text(json.dumps(site.alerts())))
        fields = "labels", "annotations", "startsAt", "endsAt", "generatorURL"
        real.post(
            "/api/v2/alerts", json=[{name: each[name] for name in fields} for each in alerts]
        ).raise_for_status()
        eventually(lambda: len(real.get("/api/v2/alerts/groups").json()) == len(alerts) == 2)
        yield Both(site, real)


def test_every_read_agrees_all_through_the_life_of_some_silences(both):
    def states():
        for target in READS:
            both.agree("GET", target)
        alerts, silences = both.agree("GET", "alerts"), both.agree("GET", "silences")
        return [each["status"]["state"] for each in (*alerts, *silences)]

    assert states() == ["active", "active"]
    both.agree("POST", "silences", silence())
    assert states() == ["suppressed", "active", "active"]
    others = [{"name": "alertname", "value": "High.*y", "isRegex": True, "isEqual": False}]
    both.agree("POST", "silences", silence(matchers=others, startsAt=at(1200)))
    assert both.agree("POST", "silences", silence(id="{2}", matchers=others, startsAt=at(1800))) == {
        "silenceID": "2"
    }
    assert states() == ["suppressed", "active", "active", "pending"]
    assert both.agree("POST", "silences", silence(id="{1}", matchers=others)) == {"silenceID": "3"}
    assert states() == ["active", "suppressed", "active", "pending", "expired"]
    both.site.advance(1)
    both.agree("DELETE", "silence/{3}")
    assert both.agree("GET", "silence/{3}")["status"] == {"state": "expired"}
    assert states() == ["active", "active", "pending", "expired", "expired"]


def test_bad_requests_are_refused_in_the_same_words(both):
    for body in (
        {},
        silence(matchers=[]),
        silence(matchers=[{"name": "job", "value": "x"}]),
        silence(matchers=[{"name": "job", "value": ".*", "isRegex": True}]),
        silence(matchers=[{"name": "a-b", "value": "x", "isRegex": False}]),
        silence(startsAt=at(7200)),
        silence(startsAt=at(-7200), endsAt=at(-3600)),
        silence(id="{0}"),
    ):
        assert "silenceID" not in both.agree("POST", "silences", body)
    both.agree("GET", "silence/{0}")
    both.agree("DELETE", "silence/{0}")
    both.agree("DELETE", "status")


def test_the_status_has_the_real_ones_shape(both):
    ours, theirs = both.site.get("alertmanager", "/api/v2/status"), both.real.get("/api/v2/status").json()
    assert (ours.keys(), ours["versionInfo"].keys()) == (theirs.keys(), theirs["versionInfo"].keys())
    assert ours["cluster"] == theirs["cluster"]
    assert set(ours["config"]["original"].splitlines()) <= set(theirs["config"]["original"].splitlines())


def test_amtool_reads_and_silences_a_sessions_alert(raw_case):
    require(ALERTMANAGER.exists(), "Alertmanager")
    with staged(Episode(Arguments(**raw_case.arguments), 0)) as stage:

        def amtool(*arguments):
            url = f"--alertmanager.url={stage.monitoring_urls['ALERTMANAGER_URL']}"
            command = [ALERTMANAGER.with_name("amtool"), url, *arguments]
            return subprocess.run(
                command, capture_output=True, text=True, timeout=60, check=True, env={}
            ).stdout

        assert "active" in amtool("alert", "query")
        name = amtool("silence", "add", "severity=critical", "--author=me", "--comment=known").strip()
        assert name in amtool("silence", "query")
        assert "active" not in amtool("alert", "query")
