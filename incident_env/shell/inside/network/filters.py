"""`tc` and `iptables`: delay, loss and dropped addresses."""

import re

from incident_env.kube.client import Output
from incident_env.kube.software.state import set_tampering
from incident_env.kube.state.machines import Machine
from incident_env.kube.state.runs import PodRun
from incident_env.shell.inside.arguments import Failure, Misuse, Options, Unsupported, lines, number
from incident_env.shell.inside.context import Context

MOST_RULES, MOST_DELAY_S = 100, 600.0

_TIME = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,6})?)(s|ms|us|)")
_UNITS_S = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "": 1e-6}
_ADDRESS = re.compile(r"([0-9]{1,3}(?:\.[0-9]{1,3}){3})(?:/32)?")
_CHAINS = ("INPUT", "FORWARD", "OUTPUT")
_IPTABLES_FLAGS = (
    "list-rules/S list/L append/A insert/I delete/D check/C flush/F numeric/n verbose/v wait/w line-numbers "
    "table/t= destination/d= jump/j="
)


def _place(context: Context) -> PodRun | Machine:
    """Whose network it is."""
    return context.run if context.run and not context.run.pod["spec"].get("hostNetwork") else context.node


def tc(context: Context, arguments: list[str], stdin: str) -> Output:
    words, place = [each for each in arguments if each not in ("-s", "-d", "root")], _place(context)
    if words[:1] != ["qdisc"]:
        raise Unsupported("that", "`tc qdisc`")
    verb, rest, device = (*words, "show")[1], words[2:], ""
    if rest[:1] == ["dev"] and len(rest) > 1:
        device, rest = rest[1], rest[2:]
    delay_s, loss = place.tampering.delay_s, place.tampering.loss
    is_shown = verb in ("show", "list", "ls")
    if device != "eth0" and not (is_shown and device in ("", "lo")):
        raise Failure(f'Cannot find device "{device}"')
    if is_shown:
        netem = f" delay {1000 * delay_s:g}ms" * bool(delay_s) + f" loss {100 * loss:g}%" * bool(loss)
        own = (
            f"netem 8001: dev eth0 root refcnt 2 limit 1000{netem}"
            if netem
            else "noqueue 0: dev eth0 root refcnt 2"
        )
        return Output(
            lines(
                f"qdisc {each}"
                for each in ("noqueue 0: dev lo root refcnt 2", own)
                if f"dev {device}" in each
            )
        )
    if verb in ("del", "delete"):
        if not (delay_s or loss):
            raise Failure("Error: Cannot delete qdisc with handle of zero.", 2)
        delay_s, loss = 0.0, 0.0
    elif verb not in ("add", "change", "replace") or rest[:1] != ["netem"]:
        raise Unsupported("that", "show, del, or add with netem")
    elif verb == "add" and (delay_s or loss):
        raise Failure("Error: Exclusivity flag on, cannot modify.", 2)
    else:
        delay_s, loss = _netem(rest[1:])
    set_tampering(context.cluster, place, place.tampering._replace(delay_s=delay_s, loss=loss))
    return Output()


def _netem(words: list[str]) -> tuple[float, float]:
    given = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or given.keys() - {"delay", "loss"}:
        raise Unsupported("that", "`netem [delay TIME] [loss PERCENT]`")
    delay, loss = (
        _TIME.fullmatch(given.get("delay", "0")),
        number(given.get("loss", "0").removesuffix("%")) / 100,
    )
    if not delay or loss > 1 or (delay_s := float(delay[1]) * _UNITS_S[delay[2]]) > MOST_DELAY_S:
        raise Misuse(f"the delay must be a time of at most {MOST_DELAY_S:g}s, and the loss at most 100%")
    return delay_s, loss


def iptables(context: Context, arguments: list[str], stdin: str) -> Output:
    options, place = Options(arguments, _IPTABLES_FLAGS), _place(context)
    drops, chain = place.tampering.drops, (*options.words, "")[0]
    if options.text("table", "filter") != "filter":
        raise Unsupported("a table other than filter")
    if chain not in (*_CHAINS, ""):
        raise Failure("iptables: No chain/target/match by that name.")
    chains = [chain] if chain else list(_CHAINS)
    if options.has("list-rules"):
        rules = [f"-A OUTPUT -d {each}/32 -j DROP" for each in drops if "OUTPUT" in chains]
        return Output(lines([*(f"-P {each} ACCEPT" for each in chains), *rules]))
    if options.has("list"):
        numbered = options.has("line-numbers")
        return Output(
            "\n".join(_listed(each, drops * (each == "OUTPUT"), numbered=numbered) for each in chains)
        )
    drops = drops * ("OUTPUT" not in chains) if options.has("flush") else _changed(options, drops)
    set_tampering(context.cluster, place, place.tampering._replace(drops=drops))
    return Output()


def _listed(chain: str, drops: tuple[str, ...], *, numbered: bool) -> str:
    rows = [("num", "target     prot opt source               destination")]
    rows += [
        (str(place), f"DROP       all  --  0.0.0.0/0            {each}")
        for place, each in enumerate(drops, 1)
    ]
    return lines([f"Chain {chain} (policy ACCEPT)", *(f"{place:<5}" * numbered + row for place, row in rows)])


def _changed(options: Options, drops: tuple[str, ...]) -> tuple[str, ...]:
    words, address = options.words, _ADDRESS.fullmatch(options.text("destination"))
    if options.has("delete") and len(words) == 2:
        if not (words[0] == "OUTPUT" and 0 < (place := int(number(words[1]))) <= len(drops)):
            raise Failure("iptables: Index of deletion too big.")
        return drops[: place - 1] + drops[place:]
    is_rule = words[:1] == ["OUTPUT"] and options.text("jump") == "DROP"
    if not (address and is_rule and options.has("append", "insert", "delete", "check")):
        raise Unsupported("that", "-S, -L, -F, or -A or -D with `OUTPUT -d ADDRESS -j DROP`")
    if options.has("append", "insert"):
        if len(drops) >= MOST_RULES:
            raise Misuse(f"there may be at most {MOST_RULES} rules")
        return (*drops, address[1]) if options.has("append") else (address[1], *drops)
    if address[1] not in drops:
        raise Failure("iptables: Bad rule (does a matching rule exist in that chain?).")
    place = drops.index(address[1])
    return drops if options.has("check") else drops[:place] + drops[place + 1 :]
