"""Finding one cause: follow the failing call, compare both views of it, and ask who else is involved."""

from . import readings, signs, tracing
from .console import Console, Steps
from .meanings import claims
from .pages import Finding
from .quotes import listed
from .readings import AMPLIFIED, MISSED, Data, rise

SUSPECTS = 3  # of the services whose answers may be unusable, at most
OF_LOAD = ("more_traffic", "cpu_full", "connections_full")


class Search:
    def __init__(self, console: Console) -> None:
        self._console = console
        self.ruled_out: set[str] = set()  # broken perhaps, but not what users are suffering from
        self.trail: list[str] = []  # of the latest search, from the service that alerted
        self._asked: set[str] = set()  # caches, in the present search

    def trace(self, metrics: Data) -> Steps[Finding]:
        """Follow the call that explains the trouble, for as long as the callee agrees that it has some."""
        self.trail, self._asked = [], set()
        while True:
            caller = metrics["service"]
            self.trail.append(caller)
            if finding := (yield from self._explain_without_calls(metrics)):
                return finding
            call = yield from self._explaining_call(metrics)
            if not call or call["service"] in self.trail:
                return (yield from self._look_inside(metrics))
            if finding := (yield from self._rule_out_caches(metrics, call)):
                return finding
            name = call["service"]
            reason = (
                f"The call to {name} best accounts for the trouble of {caller}.{_passed_over(metrics, name)} "
                f"If the figures of {name} are bad too, the cause is in it or behind it. If they are not, "
                "it is "
                f"in {caller} or between the two."
            )
            callee = yield from self._console.metrics(name, reason)
            if not _agrees(callee, call):
                return (yield from self._compare_views(metrics, call))
            metrics = callee

    def _explain_without_calls(self, metrics: Data) -> Steps[Finding | None]:
        """By what no trouble in a callee could bring about."""
        if symptoms := signs.own_signs(metrics):
            return (yield from self._attribute(metrics, symptoms))
        if metrics["kind"] == "pipeline" and (finding := (yield from self._read_runs(metrics["service"]))):
            return finding
        if finding := (yield from self._read_dead_letters(metrics)):
            return finding
        if finding := (yield from self._explain_extra_calls(metrics)):
            return finding
        symptoms = signs.exhaustion(metrics)
        is_swamped = {"more_traffic", "cpu_full"} & set(symptoms) and readings.is_slow(metrics)
        if is_swamped and not (
            readings.is_behind(metrics) or any(map(readings.is_noticed, metrics["calls"]))
        ):
            return (yield from self._attribute(metrics, symptoms))
        return None

    def _rule_out_caches(self, caller: Data, call: Data) -> Steps[Finding | None]:
        """A swamped database turns its client away, which can hide that the client asks for more."""
        if call.get("kind") == "database" and readings.is_slow(call) and self._console.can("list_clients"):
            caches = [each["service"] for each in caller["calls"] if each["kind"] == "cache"]
            return (yield from self._ask_caches(caller["service"], caches))
        return None

    def _explaining_call(self, metrics: Data) -> Steps[Data | None]:
        """By the dashboard where that is clear, and else by traces."""
        name = metrics["service"]
        calls = [call for call in readings.explaining_calls(metrics) if call["service"] not in self.ruled_out]
        blind = metrics.get("calls_unmeasured") and readings.is_unwell(metrics)
        if self._console.can("read_traces") and (blind or not readings.is_beyond_doubt(metrics, calls)):
            suspects = listed([*(call["service"] for call in calls[:SUSPECTS]), f"{name} itself"], "or")
            doubt = (
                f"That leaves a doubt: it could be {suspects}."
                if calls
                else f"So it is {name} itself, or a call whose part these figures do not show."
            )
            traced = yield from self._spans(
                name, f"{doubt} Traces will show which call, if any, ends or holds up its requests."
            )
            harmless = tracing.survived(traced, name)
            calls = [call for call in calls if call["service"] not in harmless or call["kind"] == "cache"]
            spans = tracing.culprits(traced, name)
            if spans and (callee := tracing.callee_of(spans[0])) not in self.ruled_out:
                return next(
                    (call for call in metrics["calls"] if call["service"] == callee), tracing.as_call(spans)
                )
        return calls[0] if calls else None

    def _attribute(self, victim: Data, symptoms: tuple[str, ...]) -> Steps[Finding]:
        """The symptoms are the service's own, but a client may be bringing them about."""
        console, name = self._console, victim["service"]
        possible = [habit for habit in signs.HABITS if console.pages.mention(symptoms[0], habit)]
        if victim["kind"] == "database" and symptoms[0] in OF_LOAD:  # A client's cache may have failed it.
            possible.append("more_requests")
        if not (possible and console.can("list_clients")):
            return Finding(name, symptoms)
        console.conclude(listed(claims(Finding(name, symptoms))))
        reason = (
            "That is either a fault of its own or a client's doing. Its clients will show whether one of "
            "them has changed its ways."
        )
        rows = (yield from console.look("list_clients", name, reason))["clients"]
        rows = sorted(rows, key=lambda row: -row["request_rate"])
        changed = [(row["service"], habit) for row in rows for habit in signs.habits(row, victim)]
        changed = [(client, habit) for client, habit in changed if habit in possible]
        if not changed:
            console.note(f"No known client does anything that would explain it, so the cause is in {name}.")
            return Finding(name, symptoms)
        client, habit = min(changed, key=lambda each: possible.index(each[1]))
        finding = Finding(client, (*symptoms, habit), name)
        if habit != "more_requests":
            return finding
        finding = finding._replace(signs=(habit,))
        metrics = yield from console.metrics(
            client,
            f"{client} may be making more calls for each request, passing on a surge, or have lost a cache. "
            "Its dashboard will tell these apart.",
        )
        if metrics["kind"] not in ("service", "consumer") or victim["kind"] in ("broker", "consumer"):
            return finding
        if readings.growth(metrics) > AMPLIFIED:  # it only passes on what it gets
            return (yield from self._attribute(metrics, ("more_traffic",)))
        return (yield from self._find_cache(metrics, name)) or finding

    def _find_cache(self, client: Data, swamped: str) -> Steps[Finding | None]:
        """A client with no figures for its calls may have lost its cache, and traces show which that is."""
        name = client["service"]
        if not client.get("calls_unmeasured"):
            return (yield from self._explain_extra_calls(client))
        traced = yield from self._spans(
            name,
            f"If {name} has lost a cache, that would explain its extra calls. Traces will show what else it "
            "calls.",
        )
        called = [child for _, children in tracing.requests_of(traced, name) for child in children]
        if not called or max(span["calls"] for span in called) > 5:
            return None
        quickest = tracing.callee_of(min(called, key=lambda span: span["usual_ms"]))
        return (yield from self._ask_caches(name, [quickest])) if quickest != swamped else None

    def _explain_extra_calls(self, caller: Data) -> Steps[Finding | None]:
        """A service that calls more than usual has lost its cache, or has turned chatty."""
        name, calls = caller["service"], caller["calls"]
        if caller["request_rate"] < 1:
            return None
        extra = [call for call in calls if readings.amplification(call, caller) > MISSED]
        caches = [call for call in calls if call["kind"] == "cache" and _is_spared(call, extra, caller)]
        if caches and any(call["kind"] == "database" for call in extra):
            quick = [cache["service"] for cache in caches if not readings.is_slow(cache)]
            return (yield from self._ask_caches(name, quick))
        most = max(extra, key=lambda call: readings.amplification(call, caller), default=None)
        # A queue that is behind takes its failures again.
        if most and readings.is_chatty(most, caller) and not readings.is_behind(caller):
            return Finding(name, ("more_requests",), most["service"])
        return None

    def _ask_caches(self, client: str, names: list[str]) -> Steps[Finding | None]:
        """The first of them that has failed the client."""
        for name in names:
            if name in self._asked:  # or a cache and its client could point at each other for ever
                continue
            self._asked.add(name)
            reason = (
                f"{client} is leaning on its database, as it would if {name} had stopped answering for it. "
                f"The miss rate of {name} will show whether the cache or the database is where this begins."
            )
            cache = yield from self._console.metrics(name, reason)
            if cache["kind"] == "cache" and (readings.is_missing(cache) or readings.is_unwell(cache)):
                symptoms = signs.own_signs(cache) or signs.exhaustion(cache) or ("cache_misses",)
                finding = yield from self._attribute(cache, symptoms)
                return finding._replace(peer=finding.peer or client)
        return None

    def _spans(self, name: str, reason: str) -> Steps[list[Data]]:
        return list((yield from self._console.look("read_traces", name, reason))["spans"])

    def _compare_views(self, caller: Data, call: Data) -> Steps[Finding]:
        """The callee is sound, so the fault is in the caller or between the two."""
        console, name, callee = self._console, caller["service"], call["service"]
        if not readings.is_slow(call):
            return Finding(name, ((yield from self._why_unanswered(name, call)),), callee)
        pool_is_full = readings.holds_connections(caller)
        if not console.can("read_traces"):
            return Finding(name, ("connections_full",))
        reason = (
            f"{callee} is quick by its own account, so the time is lost in {name} or on the way. Traces will "
            "show whether each call loses the same time, as in a delay, an uneven time, as when packets are "
            "lost, or fails for want of a connection."
        )
        traced = yield from self._spans(callee, reason)
        spans = [span for span in traced if span["parent_span"] and tracing.callee_of(span) == callee]
        if pool_is_full and rise(call, "error_rate") > 0.5 and not any(span["timed_out"] for span in spans):
            return Finding(name, ("connections_full",))
        gaps_ms = [
            tracing.seen_ms(span) - (span["usual_ms"] if tracing.is_hearsay(span) else span["duration_ms"])
            for span in spans
            if not span["timed_out"] and not (span["error"] and tracing.is_hearsay(span))
        ]
        steady = max(gaps_ms) < 1.1 * min(gaps_ms) if len(gaps_ms) > 1 else rise(call, "error_rate") > 0.9
        steady = steady and console.pages.mention("steady_delay")
        return Finding(callee, ("steady_delay" if steady else "uneven_delay",), name)

    def _why_unanswered(self, name: str, call: Data) -> Steps[str]:
        """Calls that fail without being slow were refused, or were given up too soon."""
        if (
            rise(call, "error_rate") < 0.97
            and self._console.can("read_traces")
            and self._console.pages.mention("calls_cut_short")
        ):
            traced = yield from self._spans(
                name,
                f"The callee is well, so the calls of {name} are either refused or given up too soon. "
                "Traces will show whether they time out.",
            )
            if spans := tracing.culprits(traced, name):
                return "calls_cut_short" if any(span["timed_out"] for span in spans) else "calls_refused"
        return "calls_refused" if readings.fails_at_once(call) else "calls_cut_short"

    def _look_inside(self, metrics: Data) -> Steps[Finding]:
        """No call explains it."""
        console, name, symptoms = self._console, metrics["service"], signs.exhaustion(metrics)
        redelivers = readings.is_failing(metrics) and readings.is_behind(metrics)
        if symptoms and not (redelivers and "cpu_full" in symptoms):
            return (yield from self._attribute(metrics, symptoms))
        if readings.is_behind(metrics) and (finding := (yield from self._explain_lag(metrics))):
            return finding
        if console.pages.mention("bad_answers") and all(map(console.can, ("list_clients", "read_traces"))):
            suspects = yield from self._suspect_answers(metrics)
            for peer in suspects if metrics["kind"] == "gateway" else suspects[:SUSPECTS]:
                reason = (
                    f"No call explains why {name} fails, so it has a bug of its own or cannot use an "
                    f"answer. The clients of {peer} will show whether its answers have changed in size."
                )
                if signs.answers_have_changed((yield from console.look("list_clients", peer, reason))):
                    return Finding(peer, ("bad_answers",), name)
        return Finding(name, ("own_errors",))

    def _suspect_answers(self, metrics: Data) -> Steps[list[str]]:
        """A request that cannot use an answer ends right after it."""
        name = metrics["service"]
        sound = [call["service"] for call in metrics["calls"] if not readings.is_failing(call)]
        if len(sound) < 2 and not metrics.get("calls_unmeasured"):
            return sound
        traced = yield from self._spans(
            name,
            f"No call explains why {name} fails, so it has a bug of its own or cannot use an answer. Traces "
            "will show which answer its failed requests had just been given.",
        )
        return tracing.last_called(traced, name) or sound

    def _read_dead_letters(self, metrics: Data) -> Steps[Finding | None]:
        console, name = self._console, metrics["service"]
        is_stuck = (
            metrics["kind"] == "consumer" and readings.is_behind(metrics) and readings.is_failing(metrics)
        )
        if not (is_stuck and console.can("read_dead_letters")):
            return None
        letters = yield from console.look(
            "read_dead_letters",
            name,
            f"{name} is failing and behind, through its own fault or a producer's. Its dead letters will "
            "show whether one producer's messages are unreadable.",
        )
        worst = max(letters["producers"], key=lambda row: row["unreadable_per_min"], default=None)
        if worst and worst["unreadable_per_min"] > 5:
            return Finding(worst["service"], ("unreadable_messages",), name)
        return None

    def _explain_lag(self, metrics: Data) -> Steps[Finding | None]:
        console, name = self._console, metrics["service"]
        if readings.is_failing(metrics):
            return None
        if readings.growth(metrics) > AMPLIFIED:
            return (yield from self._attribute(metrics, ("more_traffic",)))
        if not console.can("describe_group"):
            return Finding(name, ("redelivery",))
        group = yield from console.look(
            "describe_group",
            name,
            f"{name} is behind, with CPU to spare. Its group will show whether it keeps rebalancing, has an "
            "idle member, is stuck on one message or polls too little.",
        )
        return Finding(name, (signs.group_sign(group),))

    def _read_runs(self, name: str) -> Steps[Finding | None]:
        return signs.stopped_runs(
            (
                yield from self._console.look(
                    "list_runs",
                    name,
                    "A pipeline fails at a step of its own or at something that it uses. The runs of "
                    f"{name} will show which.",
                )
            )
        )


def _passed_over(metrics: Data, followed: str) -> str:
    """A word on the other calls that are in trouble, with a space before it."""
    name, others = metrics["service"], [call for call in metrics["calls"] if call["service"] != followed]
    needless = [
        call["service"]
        for call in others
        if readings.is_unwell(call)
        and (readings.is_outlived(call, metrics) or not readings.is_waited_for(call, metrics))
    ]
    suspects = [
        call["service"]
        for call in readings.explaining_calls(metrics)
        if call["service"] not in (followed, *needless)
    ]
    spared = (
        f" {name} suffers less than its calls to {listed(needless)} do, so it can do without those."
        if needless
        else ""
    )
    return spared + (f" I keep {listed(suspects)} in reserve." if suspects else "")


def _is_spared(call: Data, extra: list[Data], caller: Data) -> bool:
    """Whether it has grown far less than some other call. A chatty caller makes more of all of them."""
    own = readings.amplification(call, caller)
    return any(readings.amplification(other, caller) > MISSED * own for other in extra)


def _agrees(callee: Data, call: Data) -> bool:
    """Whether a callee's own figures account for what its caller sees."""
    if signs.own_signs(callee) or readings.is_failing(callee):
        return True
    if readings.has_chatty_calls(callee):
        return True  # an overload of its making comes in waves, and this may be a trough
    return readings.is_slow(callee) and bool(rise(callee, "latency_p99_ms") > 0.5 * rise(call, "latency_ms"))
