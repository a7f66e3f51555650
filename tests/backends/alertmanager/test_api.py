"""Alertmanager has the alerts that Prometheus fires, and silences that hold."""

from datetime import datetime

from hypothesis import given
from hypothesis import strategies as st

from incident_env.world.dates import timestamp


def silence(site, lasting_s):
    times = [timestamp(site.scene, site.scene.now_s + ahead_s) for ahead_s in (0, lasting_s)]
    matchers = [{"name": "alertname", "value": "HighE.*", "isRegex": True}]
    return {
        "matchers": matchers,
        "startsAt": times[0],
        "endsAt": times[1],
        "createdBy": "me",
        "comment": "known",
    }


def states(site):
    return {each["labels"]["alertname"]: each["status"]["state"] for each in site.alerts()}


def test_its_alerts_are_prometheuss(watched):
    def starts(alerts, field):
        return {str(each["labels"]): datetime.fromisoformat(each[field]).timestamp() for each in alerts}

    firing = starts(watched.data("alerts")["alerts"], "activeAt")
    assert len(firing) == 2
    assert starts(watched.alerts(), "startsAt") == firing


def test_a_silence_suppresses_an_alert_until_it_ends_or_the_pod_is_replaced(watched):
    site = watched.fork()
    assert site.send("alertmanager", "/api/v2/silences", "POST", silence(site, 30)).status == 200
    assert states(site) == {"HighErrorRate": "suppressed", "HighLatency": "active"}
    assert len(site.data("alerts")["alerts"]) == 2
    assert set(states(watched).values()) == {"active"}
    site.advance(2)
    assert set(states(site).values()) == {"active"}
    site.send("alertmanager", "/api/v2/silences", "POST", silence(site, 3600))
    site.run("kubectl -n monitoring delete pod -l app=alertmanager; sleep 30")
    assert site.get("alertmanager", "/api/v2/silences") == []


VALUES = st.sampled_from(
    [None, 1, "", "(", "\ud800", [], [1], [{}], {}, "9999-12-31T23:59:59Z", "0001-01-01T00:00:00+23:00"]
)


@given(
    st.dictionaries(
        st.sampled_from(["id", "matchers", "startsAt", "endsAt", "comment", "value"]), VALUES, max_size=2
    )
)
def test_no_silence_raises(watched, changes):
    body = silence(watched, 60) | changes
    if "value" in changes:
        body["matchers"] = [{"name": "job", "value": changes["value"], "isRegex": True}]
    notes = watched.cluster.notes.copy()
    assert watched.send("alertmanager", "/api/v2/silences", "POST", body).status in (200, 400, 404, 422)
    assert watched.send("alertmanager", "/api/v2/silences").status == 200
    watched.cluster.notes = notes
