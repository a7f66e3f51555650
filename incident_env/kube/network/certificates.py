"""Certificates and their keys. They are PEM around a line of JSON, and nothing is signed."""

import base64
import binascii
from functools import lru_cache
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from incident_env.kube.api.objects import Object
from incident_env.kube.api.times import stamp


class Certificate(NamedTuple):
    names: tuple[str, ...]  # that it is good for; the first is its subject
    issuer: str
    not_before: int  # in Unix time
    not_after: int
    key: str  # the fingerprint of its key


_CERTIFICATE = TypeAdapter(Certificate)


def _wrapped(label: str, content: bytes) -> str:
    text = base64.b64encode(content).decode()
    lines = [text[start : start + 64] for start in range(0, len(text), 64)]
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----", ""])


def _unwrapped(label: str, pem: str) -> bytes:
    body = pem.partition(f"-----BEGIN {label}-----")[2].partition("-----END")[0]
    try:
        return base64.b64decode(body)
    except ValueError:
        return b""


def certificate_pem(certificate: Certificate) -> str:
    return _wrapped("CERTIFICATE", _CERTIFICATE.dump_json(certificate))


def key_pem(fingerprint: str) -> str:
    return _wrapped("PRIVATE KEY", fingerprint.encode())


@lru_cache(maxsize=64)
def read_certificate(pem: str) -> Certificate | None:
    try:
        certificate = _CERTIFICATE.validate_json(_unwrapped("CERTIFICATE", pem))
    except ValidationError:
        return None
    in_range = all(0 <= each < 2**37 for each in (certificate.not_before, certificate.not_after))
    return certificate if certificate.names and in_range else None


def read_key(pem: str) -> str:
    return _unwrapped("PRIVATE KEY", pem).decode(errors="replace")


def encoded(text: str) -> str:
    """As a Secret holds it."""
    return base64.b64encode(text.encode(errors="replace")).decode()


@lru_cache(maxsize=256)  # Each pod and each handshake reads the same few.
def decoded(value: str) -> str:
    try:
        return base64.b64decode(value).decode(errors="replace")
    except (binascii.Error, ValueError):
        return ""


@lru_cache(maxsize=64)
def served_from(certificate: str, key: str) -> Certificate | None:
    """The certificate, if the key is its own."""
    read = read_certificate(certificate)
    return read if read and read.key == read_key(key) else None


def in_secret(secret: Object | None) -> Certificate | None:
    data = secret.get("data", {}) if secret else {}
    return served_from(decoded(data.get("tls.crt", "")), decoded(data.get("tls.key", "")))


def objection_to(certificate: Certificate, host: str, now_unix_s: float) -> str:
    """Why a client would not take it, in Go's words. Empty if it would."""
    if not certificate.not_before <= now_unix_s <= certificate.not_after:
        late = now_unix_s > certificate.not_after
        bound = f"after {stamp(certificate.not_after)}" if late else f"before {stamp(certificate.not_before)}"
        now = stamp(int(now_unix_s))
        return f"x509: certificate has expired or is not yet valid: current time {now} is {bound}"
    if not any(
        name == host or (name.startswith("*.") and name[1:] == host[host.find(".") :])
        for name in certificate.names
    ):
        return f"x509: certificate is valid for {', '.join(certificate.names)}, not {host}"
    return ""
