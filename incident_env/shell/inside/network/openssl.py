"""`openssl`: reading, making and fetching certificates."""

import re
from datetime import UTC, datetime

from incident_env.kube.client import Output
from incident_env.kube.network.certificates import (
    Certificate,
    certificate_pem,
    key_pem,
    read_certificate,
    read_key,
)
from incident_env.shell.bash.files import read_file, write_file
from incident_env.shell.inside.arguments import Failure, Misuse, Options, Unsupported, lines, port_in
from incident_env.shell.inside.context import Context
from incident_env.shell.inside.network.reaching import attempt, certificate_at

MOST_DAYS = 36_500

_DAY_S = 86_400
_NAME = r"([\w*.-]{1,253})"
_FIELDS = ("subject", "issuer", "dates", "startdate", "enddate", "ext", "text")


def openssl(context: Context, arguments: list[str], stdin: str) -> Output:
    commands = {
        "x509": (_x509, "in= noout subject issuer dates startdate enddate ext= text checkend="),
        "req": (_req, "x509 new nodes noenc sha256 batch newkey= key= keyout= out= subj= addext= days="),
        "genrsa": (_genrsa, "out="),
        "s_client": (_s_client, "connect= servername= showcerts starttls= brief"),
    }
    if not arguments or arguments[0] not in commands:
        raise Unsupported("that command", ", ".join(commands))
    command, flags = commands[arguments[0]]
    spelled = [f"-{each}" if re.fullmatch(r"-\w+", each) else each for each in arguments[1:]]
    try:
        options = Options(spelled, flags)
    except Misuse as misuse:
        raise Misuse(str(misuse).replace("--", "-")) from None
    return command(context, options, stdin)


def _x509(context: Context, options: Options, stdin: str) -> Output:
    name = options.text("in", "/dev/stdin")
    if not (certificate := read_certificate(stdin if name == "/dev/stdin" else _read(name))):
        raise Failure(f"Could not read certificate from {name.replace('/dev/stdin', '<stdin>')}")
    if options.text("ext", "subjectAltName") != "subjectAltName":
        raise Unsupported("an extension other than subjectAltName")
    said = [line for flag in options.values if flag in _FIELDS for line in _field(certificate, flag)]
    if options.has("checkend"):
        expires = certificate.not_after < context.now_unix_s + options.number("checkend", 0)
        return Output(
            lines([*said, f"Certificate will {'' if expires else 'not '}expire"]), status=int(expires)
        )
    return Output(lines(said) + ("" if options.has("noout") else certificate_pem(certificate)))


def _field(certificate: Certificate, flag: str) -> list[str]:
    first, last = _date(certificate.not_before), _date(certificate.not_after)
    subject, issuer = f"CN = {certificate.names[0]}", f"CN = {certificate.issuer}"
    names = [
        "X509v3 Subject Alternative Name:",
        "    " + ", ".join(f"DNS:{each}" for each in certificate.names),
    ]
    data = [
        "Version: 3 (0x2)",
        f"Issuer: {issuer}",
        "Validity",
        f"    Not Before: {first}",
        f"    Not After : {last}",
    ]
    data += [f"Subject: {subject}", "X509v3 extensions:", *(f"    {each}" for each in names)]
    return {
        "subject": [f"subject={subject}"],
        "issuer": [f"issuer={issuer}"],
        "dates": [f"notBefore={first}", f"notAfter={last}"],
        "startdate": [f"notBefore={first}"],
        "enddate": [f"notAfter={last}"],
        "ext": names,
        "text": ["Certificate:", "    Data:", *(f"        {each}" for each in data)],
    }[flag]


def _date(unix_s: int) -> str:
    moment = datetime.fromtimestamp(unix_s, UTC)
    return f"{moment:%b} {moment.day:2} {moment:%H:%M:%S %Y} GMT"


def _req(context: Context, options: Options, stdin: str) -> Output:
    if not options.has("x509"):
        raise Unsupported("a signing request", "-x509")
    if not (subject := re.search(f"/CN={_NAME}", options.text("subj"))):
        raise Misuse("give the subject as -subj /CN=NAME")
    if not 0 < (days := options.number("days", 30)) <= MOST_DAYS:
        raise Misuse(f"-days must be from 1 to {MOST_DAYS}")
    if not (key := read_key(_read(options.text("key"))) if options.has("key") else _new_key(context)):
        raise Failure(f"Could not read private key from {options.text('key')}")
    names = dict.fromkeys([subject[1], *re.findall(f"DNS:{_NAME}", " ".join(options.every("addext")))])
    now = int(context.now_unix_s)
    certificate = Certificate(tuple(names), subject[1], now, now + int(days * _DAY_S), key)
    printed = "" if options.has("key") else _written(options.text("keyout", "privkey.pem"), key_pem(key))
    return Output(printed + _written(options.text("out", "-"), certificate_pem(certificate)))


def _genrsa(context: Context, options: Options, stdin: str) -> Output:
    return Output(_written(options.text("out", "-"), key_pem(_new_key(context))))


def _new_key(context: Context) -> str:
    return f"{context.cluster.luck():030x}"


def _s_client(context: Context, options: Options, stdin: str) -> Output:
    host, _, given = options.text("connect").partition(":")
    tried = attempt(context, host, port := port_in(given))
    if not tried.is_open:
        raise Failure(f"BIO_connect: {tried.why if tried.address else 'Name or service not known'}")
    if not (certificate := certificate_at(context, tried.end, port, options.text("servername", host))):
        return Output(
            "CONNECTED(00000003)\n---\nno peer certificate available\n", "wrong version number\n", 1
        )
    late, early = context.now_unix_s > certificate.not_after, context.now_unix_s < certificate.not_before
    verdict = (
        "10 (certificate has expired)" if late else "9 (certificate is not yet valid)" if early else "0 (ok)"
    )
    about = [
        *_field(certificate, "subject"),
        *_field(certificate, "issuer"),
        "---",
        f"Verify return code: {verdict}",
    ]
    return Output(
        f"CONNECTED(00000003)\n---\nServer certificate\n{certificate_pem(certificate)}{lines(about)}"
    )


def _read(name: str) -> str:
    if (text := read_file(name)) is None:
        raise Failure(f"Could not open file or uri for loading from {name}: No such file or directory")
    return text


def _written(name: str, text: str) -> str:
    """Gives what is left to print."""
    if name in ("-", "/dev/stdout"):
        return text
    try:
        write_file(name, text)
    except OSError:
        raise Failure(f'Can\'t open "{name}" for writing') from None
    return ""
