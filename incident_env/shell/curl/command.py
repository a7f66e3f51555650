"""One curl command: its transfers, and what it prints of them."""

import re
from email.utils import formatdate
from urllib.parse import quote, unquote

from incident_env.backends.forms import FORM
from incident_env.backends.web import Request, Response
from incident_env.kube.visit import Visit
from incident_env.shell.bash.files import write_file
from incident_env.shell.curl.addresses import PAPERS_ADDRESS, Address, address_of, connect
from incident_env.shell.curl.failure import Failure, Misuse
from incident_env.shell.curl.flags import curl_flags
from incident_env.shell.curl.globbing import MAX_URLS, expanded, too_many
from incident_env.shell.flags import Given
from incident_env.shell.program import Output

_VERSION = "curl 7.88.1 (x86_64-pc-linux-gnu) libcurl/7.88.1\nProtocols: http https\n"
_HELP = """\
Usage: curl [options...] <url>
 -d, --data <data>            Post a form
     --data-urlencode <data>  Post a form, and URL-encode it
 -f, --fail                   Exit with 22 on an HTTP error
 -G, --get                    Put the form in the URL
 -g, --globoff                Take {} and [] in the URL as they are
 -H, --header <header>        Send a header
 -i, --include                Print the response's headers
 -o, --output <file>          Write the body to a file
 -s, --silent                 Print no errors
 -S, --show-error             Print errors even so
 -w, --write-out <format>     Print this afterwards, such as %{http_code}
 -X, --request <method>       Use this method
"""
_ENCODED = "Warning: this URL was encoded for you. At any other address, use -G --data-urlencode.\n"
_NEEDS_ENCODING = re.compile(r"[{} ]|\[(?!\])")
_WRITE_OUT = re.compile(r"%\{([^{}]*+)\}|%%|\\[nrt]")
_ESCAPES = {"%%": "%", r"\n": "\n", r"\r": "\r", r"\t": "\t"}
_STANDARD_OUTPUT = ("-", "/dev/stdout")
# Python's own phrases change between its releases.
_PHRASES = {
    200: "OK",
    400: "Bad Request",
    404: "Not Found",
    405: "Method Not Allowed",
    406: "Not Acceptable",
    415: "Unsupported Media Type",
    422: "Unprocessable Entity",
    500: "Internal Server Error",
    501: "Not Implemented",
    503: "Service Unavailable",
}
_NO_RESPONSE = Response(0, "", "")


def curl(visit: Visit, arguments: list[str], stdin: str) -> Output:
    try:
        flags = curl_flags(arguments, stdin)
        if flags.has("help", "version"):
            return Output(_HELP if flags.has("help") else _VERSION)
        if not flags.every("url"):
            raise Misuse("no URL specified!" if arguments else "")
    except Misuse as misuse:
        return Output("", str(misuse), misuse.status)
    return _Command(visit, flags).run()


class _Command:
    def __init__(self, visit: Visit, flags: Given) -> None:
        self._visit, self._flags = visit, flags
        self._stdout = self._stderr = ""
        self._written: dict[str, str] = {}
        self._status = 0

    def run(self) -> Output:
        """Each `--output` is for one URL as it was typed. The exit status is the last transfer's."""
        outputs, transfers = iter(self._flags.every("output")), list[tuple[str, str]]()
        try:
            for typed in self._flags.every("url"):
                output = next(outputs, "-")
                transfers += [(url, output) for url in self._urls(typed)]
                if len(transfers) > MAX_URLS:
                    raise too_many()
        except Failure as failure:
            self._fail(failure)
        else:
            for url, output in transfers:
                self._transfer(url, output)
        return Output(self._stdout, self._stderr, self._status)

    def _urls(self, url: str) -> list[str]:
        if url.startswith(PAPERS_ADDRESS) and _NEEDS_ENCODING.search(url):
            # Those skills are printed with their URLs decoded, and should work as they are printed.
            if not self._flags.has("silent", "globoff"):
                self._stderr += _ENCODED
            return [quote(re.sub(r"\\([][{}])", r"\1", url), safe=":/?&=%+", errors="replace")]
        return [url] if self._flags.has("globoff") else expanded(url)

    def _fail(self, failure: Failure) -> None:
        self._status = failure.status
        if not self._flags.has("silent") or self._flags.has("show-error"):
            self._stderr += str(failure)

    def _transfer(self, url: str, output: str) -> None:
        self._status, response = 0, _NO_RESPONSE
        try:
            address = address_of(self._with_query(url))
            answer = connect(self._visit, address)
            # What is thrown away unseen is no evidence.
            seen = output != "/dev/null" and not self._flags.has("head")
            request = self._request(address)
            response = answer(self._visit if seen else Visit(self._visit.cluster), request)
            self._print(address, request, response, output)
        except Failure as failure:
            self._fail(failure)
        if template := self._flags.text("write-out"):
            self._write_out(template, url, response)

    def _with_query(self, url: str) -> str:
        fields = self._flags.every("url-query") + (
            self._flags.every("data") if self._flags.has("get") else []
        )
        return f"{url}{'&' if '?' in url else '?'}{'&'.join(fields)}" if fields else url

    def _request(self, address: Address) -> Request:
        flags = self._flags
        form = [] if flags.has("get") else flags.every("data")
        method = flags.text("request") or ("HEAD" if flags.has("head") else "POST" if form else "GET")
        fields = (header.partition(":") for header in flags.every("header"))
        headers = {name.lower(): value.strip() for name, _, value in fields}
        content_type = headers.get("content-type", FORM if form else "")
        return Request(method, unquote(address.path), address.query, "&".join(form), content_type)

    def _print(self, address: Address, request: Request, response: Response, output: str) -> None:
        if self._flags.has("verbose"):
            target = address.path + (f"?{address.query}" if address.query else "")
            sent = [f"{request.method} {target} HTTP/1.1", f"Host: {address.host}:{address.port}", ""]
            self._stderr += f"* Connected to {address.host} port {address.port} (#0)\n"
            self._stderr += "".join(f"> {line}\n" for line in sent)
            self._stderr += "".join(f"< {line}\n" for line in self._head(response))
        included = [output] if self._flags.has("include", "head") else []
        for place in self._flags.every("dump-header")[-1:] + included:
            self._write(place, "".join(f"{line}\r\n" for line in self._head(response)))
        failed = response.status >= 400
        if not self._flags.has("head") and not (failed and self._flags.has("fail")):
            self._write(output, response.body)
        if failed and self._flags.has("fail", "fail-with-body"):
            raise Failure(22, f"The requested URL returned error: {response.status}")

    def _write(self, place: str, text: str) -> None:
        if place in _STANDARD_OUTPUT:
            self._stdout += text
        elif place != "/dev/null":
            self._written[place] = self._written.get(place, "") + text
            try:
                write_file(place, self._written[place])
            except OSError:
                raise Failure(23, "Failure writing output to destination") from None

    def _head(self, response: Response) -> list[str]:
        scene = self._visit.scene
        return [
            f"HTTP/1.1 {response.status} {_PHRASES[response.status]}",
            f"Content-Type: {response.content_type}",
            f"Date: {formatdate(scene.start_unix_s + scene.now_s, usegmt=True)}",
            f"Content-Length: {len(response.body)}",
            "",
        ]

    def _write_out(self, template: str, url: str, response: Response) -> None:
        variables = {
            **dict.fromkeys(("http_code", "response_code"), f"{response.status:03}"),
            **dict.fromkeys(
                ("time_total", "time_connect", "time_starttransfer", "time_namelookup"), "0.000000"
            ),
            "content_type": response.content_type,
            "size_download": str(len(response.body)),
            "exitcode": str(self._status),
            "url_effective": url,
        }

        def filled(found: re.Match[str]) -> str:
            if found[1] is not None and found[1] not in variables:
                self._stderr += f"curl: unknown --write-out variable: '{found[1]}'\n"
            return _ESCAPES.get(found[0]) or variables.get(found[1], "")

        self._stdout += _WRITE_OUT.sub(filled, template)
