"""`nc` and `ping`, and the programs that only listen."""

from incident_env.catalog.conditions import Condition
from incident_env.engine.calls import NETWORK_S
from incident_env.engine.frames import GroupFrame
from incident_env.kube.api.kinds import POD
from incident_env.kube.client import Output
from incident_env.kube.network.ends import TIMED_OUT, Missed, Reached
from incident_env.kube.network.names import Network
from incident_env.kube.state.software import Tampering
from incident_env.shell.inside.arguments import Failure, Misuse, Options, Unsupported, lines, port_in
from incident_env.shell.inside.context import Context, frame_of, steady
from incident_env.shell.inside.network.reaching import CONNECT_S, PUBLIC_ADDRESS, Attempt, attempt, resolve
from incident_env.shell.inside.stores.login import Login
from incident_env.shell.inside.stores.memcached import converse

MOST_PINGS = 100

_ROUND_TRIP_MS = 0.2


def nc(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, "/z verbose/v wait/w= listen/l keep-open/k /p= /n /4 /q= /N /e=")
    if options.has("listen"):
        return _listen(context, options.text("p") or options.text(""))
    if len(options.words) != 2:
        raise Misuse("usage: nc [-zv] [-w SECONDS] HOST PORT")
    if options.has("e"):
        raise Unsupported("running a program")
    host, port = options.words[0], port_in(options.words[1])
    tried = attempt(context, host, port, options.number("wait", CONNECT_S))
    if not tried.address:
        raise Failure(f'nc: getaddrinfo for host "{host}" port {port}: Name or service not known')
    where, is_verbose = f"{host} ({tried.address})", options.has("verbose")
    if not tried.is_open:
        raise Failure(f"nc: connect to {where} port {port} (tcp) failed: {tried.why}" * is_verbose)
    said = _sent(context, tried, stdin) if stdin.strip() and not options.has("z") else ""
    return Output(said, f"Connection to {where} {port} port [tcp/*] succeeded!\n" * is_verbose)


def _sent(context: Context, tried: Attempt, typed: str) -> str:
    component = tried.end.run.component if isinstance(tried.end, Reached) else None
    if not (component and component.spec.runtime == "memcached"):
        raise Unsupported("sending data to anything but memcached", "-z, curl or the store's own client")
    return converse(Login(context, component, ""), typed)


def httpd(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, "/f /v /p= /h=")
    return _listen(context, options.text("p", "80").rpartition(":")[2], stays=options.has("f"))


def python(context: Context, arguments: list[str], stdin: str) -> Output:
    arguments = [each for each in arguments if each != "-u"]
    if arguments[:2] != ["-m", "http.server"]:
        raise Unsupported("anything but `-m http.server`")
    port = Options(arguments[2:], "bind/b= directory/d=").text("", "8000")
    return _listen(context, port, f"Serving HTTP on 0.0.0.0 port {port} (http://0.0.0.0:{port}/) ...\n")


def _listen(context: Context, given: str, saying: str = "", *, stays: bool = True) -> Output:
    port, run = port_in(given), context.run
    others = [
        each for each in (run.containers if run else ()) if not (context.is_own and each is context.container)
    ]
    if any(each.process and not each.process.exit and port in each.process.ports for each in others):
        raise Misuse("bind: Address already in use")
    if not context.is_own:
        raise Unsupported("listening", "it in a container's own command")
    context.ports = tuple(sorted({*context.ports, port}))
    return context.stay(saying=saying) if stays else Output()


def ping(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, "/c= /W= /w= /i= /q /n /4")
    if len(options.words) != 1:
        raise Failure("ping: usage error: Destination address required", 2)
    host, count = options.words[0], int(options.number("c", 4))
    if not 0 < count <= MOST_PINGS:
        raise Misuse(f"the count must be from 1 to {MOST_PINGS}")
    if isinstance(found := resolve(context, host), Missed):
        raise Failure(f"ping: {host}: Name or service not known", 2)
    address, times_ms = found[1][0], dict[int, float]()
    on_the_way = _on_the_way(context, address)
    for turn in range(1, count + 1) if on_the_way is not None else ():
        draws = [steady(1000, turn, place, context.cluster.now_s) / 1000 for place in range(5)]
        if all(draw >= each.loss for draw, each in zip(draws, on_the_way or (), strict=False)):
            times_ms[turn] = _ROUND_TRIP_MS * (1 + draws[4]) + 1000 * sum(
                each.delay_s for each in on_the_way or ()
            )
    context.waited_s += count - 1
    said = [f"PING {found[0]} ({address}) 56(84) bytes of data."]
    if not options.has("q"):
        said += [
            f"64 bytes from {address}: icmp_seq={turn} ttl=62 time={ms:.3f} ms"
            for turn, ms in times_ms.items()
        ]
    lost = f"{1 - len(times_ms) / count:.0%} packet loss, time {1000 * (count - 1)}ms"
    said += [
        "",
        f"--- {found[0]} ping statistics ---",
        f"{count} packets transmitted, {len(times_ms)} received, {lost}",
    ]
    if times := list(times_ms.values()):
        said.append(f"rtt min/avg/max = {min(times):.3f}/{sum(times) / len(times):.3f}/{max(times):.3f} ms")
    return Output(lines(said), status=int(not times))


def _on_the_way(context: Context, address: str) -> list[Tampering] | None:
    """What a packet passes, or None if it does not arrive. A Service's address answers no ping."""
    cluster = context.cluster
    if address.startswith("127."):
        return []
    kind, key = cluster.addresses.get(address, (None, ("", "")))
    target = cluster.runs[key] if kind is POD else None
    there = next(
        (
            each
            for each in cluster.machines.values()
            if each.address == address or (target and target.node == each.name)
        ),
        None,
    )
    if address != PUBLIC_ADDRESS and not (there and there.up):
        return None
    places = dict.fromkeys((context.run, context.machine, there, target))
    passed = [each.tampering for each in places if each]
    if target and not any(each.delay_s or each.loss for each in passed):
        passed += [_felt_by(frame)] if (frame := frame_of(cluster, target)) else []
    is_cut_off = target and Network(cluster).to_pod(context.run, address, 0, "ICMP") == TIMED_OUT
    return None if is_cut_off or any(address in each.drops for each in passed) else passed


def _felt_by(frame: GroupFrame) -> Tampering:
    """The delay or the loss that a pod's callers meet, whatever its source."""
    if frame.network_variance:
        return Tampering(loss=float(frame.shares[Condition.RETRANSMITS]))
    return Tampering(delay_s=max(frame.network_s - NETWORK_S, 0.0))
