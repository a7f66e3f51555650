"""`curl` and `wget`."""

import re

from incident_env.kube.client import Output
from incident_env.shell.bash.files import write_file
from incident_env.shell.inside.arguments import Failure, Misuse, Options, Unsupported, lines
from incident_env.shell.inside.context import Context
from incident_env.shell.inside.network.reaching import CONNECT_S
from incident_env.shell.inside.network.requests import PHRASES, Reply, Request, host_in, request_for, send

_CURL_FLAGS = (
    "silent/s show-error/S fail/f include/i head/I verbose/v output/o= write-out/w= request/X= header/H= "
    "data/d= data-raw= data-binary= data-urlencode= json= dump-header/D= "
    " max-time/m= connect-timeout= insecure/k resolve= "
    # The rest change nothing here.
    "location/L retry= retry-delay= user/u= user-agent/A= ipv4/4 no-progress-meter "
    "http1.1 compressed no-buffer/N"
)
_WGET_FLAGS = (
    "quiet/q output-document/O= timeout/T= tries/t= spider server-response/S header= post-data= "
    "no-check-certificate no-verbose"
)
# For each kind of trouble, an exit status and a message.
_CURL = {
    "dns": (6, "Could not resolve host: {host}"),
    "refused": (7, "Failed to connect to {host} port {port} after {ms} ms: Connection refused"),
    "timeout": (28, "Failed to connect to {host} port {port} after {ms} ms: Timeout was reached"),
    "slow": (28, "Operation timed out after {ms} milliseconds with 0 bytes received"),
    "empty": (52, "Empty reply from server"),
    "plain": (35, "OpenSSL/3.0.11: error:0A00010B:SSL routines::wrong version number"),
    "expired": (60, "SSL certificate problem: certificate has expired or is not yet valid"),
    "name": (60, "SSL: no alternative certificate subject name matches target host name '{host}'"),
}
_WGET = {
    "dns": "bad address '{host}'",
    "refused": "can't connect to remote host ({address}): Connection refused",
    **dict.fromkeys(("timeout", "slow"), "download timed out"),
    **dict.fromkeys(("empty", "plain"), "error getting response: Connection reset by peer"),
    "expired": "TLS error: certificate verify failed: certificate has expired or is not yet valid",
    "name": "TLS error: certificate verify failed: hostname mismatch",
}
_DATA = ("data", "data-raw", "data-binary", "data-urlencode", "json")
_WRITE_OUT = re.compile(r"%\{(\w*)\}|\\([nt])")


def curl(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, _CURL_FLAGS)
    usual = "HEAD" if options.has("head") else "POST" if options.has(*_DATA) else "GET"
    request = _request(options)._replace(
        method=options.text("request", usual),
        is_trusting=options.has("insecure"),
        timeout_s=options.number("max-time", options.number("connect-timeout", CONNECT_S)) or CONNECT_S,
        address=options.text("resolve").rpartition(":")[2],
    )
    reply, stdout, stderr = send(context, request), "", ""
    status, message = _CURL.get(reply.trouble, (0, ""))
    message = message.format(host=request.host, port=request.port, ms=round(1000 * reply.took_s))
    if options.has("verbose") and reply.address:
        stderr += f"*   Trying {reply.address}:{request.port}...\n"
    if options.has("verbose") and reply.status:
        stderr += f"* Connected to {request.host} ({reply.address}) port {request.port}\n"
        stderr += f"> {request.method} {request.path} HTTP/1.1\n" + lines(f"< {each}" for each in reply.head)
    if reply.status >= 400 and options.has("fail"):
        status, message = 22, f"The requested URL returned error: {reply.status}"
    elif reply.status:
        head = "".join(f"{each}\r\n" for each in (*reply.head, ""))
        stdout = _saved(options.text("dump-header"), head) if options.has("dump-header") else ""
        shown = head * options.has("include", "head") + reply.body * (not options.has("head"))
        stdout += _saved(options.text("output", "-"), shown)
    if status and (options.has("show-error") or not options.has("silent")):
        stderr += f"curl: ({status}) {message}\n"
    return Output(stdout + _written_out(options.text("write-out"), reply, status, message), stderr, status)


def wget(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options([each for each in arguments if each != "-nv"], _WGET_FLAGS)
    request = _request(options)._replace(
        method="POST" if options.has("post-data") else "GET",
        is_trusting=options.has("no-check-certificate"),
        timeout_s=options.number("timeout", CONNECT_S) or CONNECT_S,
    )
    reply, stderr = send(context, request), ""
    if reply.address and not options.has("quiet"):
        stderr += f"Connecting to {request.host}:{request.port} ({reply.address}:{request.port})\n"
    if reply.trouble:
        raise Failure(
            f"{stderr}wget: {_WGET[reply.trouble].format(host=request.host, address=reply.address)}"
        )
    stderr += lines(f"  {each}" for each in reply.head) * options.has("server-response")
    if reply.status >= 400:
        raise Failure(f"{stderr}wget: server returned error: HTTP/1.1 {reply.status} {PHRASES[reply.status]}")
    if options.has("spider"):
        return Output(stderr=stderr + "remote file exists\n" * (not options.has("quiet")))
    name = options.text("output-document", request.path.rpartition("/")[2] or "index.html")
    return Output(_saved(name, reply.body), stderr)


def _request(options: Options) -> Request:
    if len(options.words) != 1:
        raise Misuse("give one URL")
    return request_for(options.words[0])._replace(host_header=host_in(options.every("header")))


def _saved(name: str, text: str) -> str:
    """Gives what is left to print."""
    if name in ("-", "/dev/stdout"):
        return text
    try:
        if name != "/dev/null":
            write_file(name, text)
    except OSError:
        raise Misuse(f"cannot write to '{name}'") from None
    return ""


def _written_out(template: str, reply: Reply, status: int, message: str) -> str:
    connect_s = 0.001 if reply.status else 0.0
    values = {
        **dict.fromkeys(("http_code", "response_code"), f"{reply.status:03}"),
        **dict.fromkeys(("time_total", "time_starttransfer"), f"{reply.took_s + connect_s:.6f}"),
        **dict.fromkeys(
            ("time_connect", "time_namelookup", "time_appconnect", "time_pretransfer"), f"{connect_s:.6f}"
        ),
        "exitcode": str(status),
        "errormsg": message,
        "remote_ip": reply.address,
        "size_download": str(len(reply.body)),
    }

    def filled(found: re.Match[str]) -> str:
        if found[2]:
            return {"n": "\n", "t": "\t"}[found[2]]
        if found[1] not in values:
            raise Unsupported(found[0])
        return values[found[1]]

    return _WRITE_OUT.sub(filled, template)
