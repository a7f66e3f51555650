"""`nslookup`, `host`, `dig` and `getent hosts`."""

from copy import copy

from incident_env.kube.client import Output
from incident_env.kube.network.ends import Missed
from incident_env.kube.network.names import CLUSTER_DNS, Network, resolver_of
from incident_env.kube.state.runs import PodRun
from incident_env.shell.inside.arguments import Failure, Misuse, Options, Unsupported, lines
from incident_env.shell.inside.context import Context, steady
from incident_env.shell.inside.network.reaching import is_public, resolve

_PATIENCE_S = 5.0
_UNREACHED = "no servers could be reached"
_OTHER_RECORDS = ("AAAA", "SRV", "TXT", "MX", "NS", "PTR", "CNAME", "SOA", "ANY")
_DIG_SWITCHES = ("+short", "+search", "+noall", "+answer", "+tcp", "+time", "+tries", "+retry", "-4")


def nslookup(context: Context, arguments: list[str], stdin: str) -> Output:
    for each in arguments:
        if (
            each.startswith("-")
            and not each.lower().startswith(("-timeout=", "-retry="))
            and each[-2:].lower() != "=a"
        ):
            raise Unsupported(f"option {each}")
    if not 0 < len(words := [each for each in arguments if not each.startswith("-")]) < 3:
        raise Misuse("usage: nslookup HOST [SERVER]")
    server, code, name, addresses = _ask(context, words[0], "".join(words[1:]))
    if not code:
        return Output(f";; connection timed out; {_UNREACHED}\n\n", status=1)
    heading = f"Server:\t\t{server}\nAddress:\t{server}#53\n\n"
    if not addresses:
        return Output(f"{heading}** server can't find {words[0]}: {code}\n\n", status=1)
    return Output(heading + "".join(f"Name:\t{name}\nAddress: {each}\n" for each in addresses) + "\n")


def host(context: Context, arguments: list[str], stdin: str) -> Output:
    if not 0 < len(words := Options(arguments, "/4 /W=").words) < 3:
        raise Misuse("usage: host NAME [SERVER]")
    _, code, name, addresses = _ask(context, words[0], "".join(words[1:]))
    if not addresses:
        why = f"Host {words[0]} not found: {code}" if code else f";; connection timed out; {_UNREACHED}"
        return Output(f"{why}\n", status=1)
    return Output(lines(f"{name} has address {each}" for each in addresses))


def dig(context: Context, arguments: list[str], stdin: str) -> Output:
    for each in arguments:
        if each.upper() in _OTHER_RECORDS or (each[:1] in ("+", "-") and not each.startswith(_DIG_SWITCHES)):
            raise Unsupported(each)
    words = [each for each in arguments if each[:1] not in "+-@" and each.upper() not in ("A", "IN")]
    if len(words) != 1:
        raise Misuse("usage: dig [@SERVER] NAME [+short] [+search]")
    asked = words[0] if "+search" in arguments else f"{words[0].rstrip('.')}."
    server, code, name, addresses = _ask(
        context, asked, next((each[1:] for each in arguments if each[:1] == "@"), "")
    )
    if not code:
        return Output(f";; communications error to {server}#53: timed out\n;; {_UNREACHED}\n", status=9)
    answers = [f"{name}.\t30\tIN\tA\t{each}" for each in addresses]
    if "+short" in arguments or "+noall" in arguments:
        return Output(lines(addresses if "+short" in arguments else answers))
    heading = (
        f";; ->>HEADER<<- opcode: QUERY, status: {code}, id: {steady(2**16, name, context.cluster.now_s)}"
    )
    counts = f";; flags: qr aa rd; QUERY: 1, ANSWER: {len(answers)}, AUTHORITY: 0, ADDITIONAL: 1"
    question = [";; QUESTION SECTION:", f";{name}.\tIN\tA", ""]
    answer = [";; ANSWER SECTION:", *answers, ""] if answers else []
    return Output(lines([heading, counts, "", *question, *answer, f";; SERVER: {server}#53({server}) (UDP)"]))


def getent(context: Context, arguments: list[str], stdin: str) -> Output:
    if len(arguments) != 2 or arguments[0] not in ("hosts", "ahosts", "ahostsv4"):
        raise Unsupported("that database", "`getent hosts NAME`")
    if isinstance(found := resolve(context, arguments[1]), Missed):
        raise Failure("", 2)
    return Output(lines(f"{each:<15} {found[0]}" for each in found[1]))


def _ask(context: Context, host: str, server: str) -> tuple[str, str, str, list[str]]:
    """The server, its code (none if it is silent), the whole name and its addresses."""
    run, host = context.run, host[:300]
    if server and not run:
        raise Unsupported("choosing a server on a node")
    servers = resolver_of(run.key[0], run.pod["spec"]).servers if run else (CLUSTER_DNS,)
    if is_public(context, host.rstrip(".")):
        found = resolve(context, host.rstrip("."))
    else:
        found = Network(context.cluster).resolve(run and _asking(run, server or None), host)
    server = server or (*servers, "127.0.0.1")[0]
    if not isinstance(found, Missed):
        return server, "NOERROR", *found
    if found.reply.startswith("no answer"):
        context.waited_s += _PATIENCE_S
        return server, "", host, []
    return server, "SERVFAIL" if "misbehaving" in found.reply else "NXDOMAIN", host.rstrip("."), []


def _asking(run: PodRun, server: str | None) -> PodRun:
    """The pod as it is for a program that does not read /etc/hosts, and may name its own server."""
    twin, spec = copy(run), run.pod["spec"] | {"hostAliases": []}
    if server:
        _, searches, dots = resolver_of(run.key[0], spec)
        config = {
            "nameservers": [server],
            "searches": searches,
            "options": [{"name": "ndots", "value": str(dots)}],
        }
        spec |= {"dnsPolicy": "None", "dnsConfig": config}
    twin.pod = run.pod | {"spec": spec}
    return twin
