"""As much of SPDY/3.1 as `kubectl port-forward` speaks inside its WebSocket."""

import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

MAX_FRAME_BYTES = 2**20
MAX_HEADER_BYTES = 2**14

_SYN_STREAM, _SYN_REPLY, _RST_STREAM, _PING = 1, 2, 3, 6
_CONTROL, _FIN = 0x8003_0000, 1
# The protocol compresses headers with a fixed dictionary: these words, each after its length, and this text.
_WORDS = (
    "options,head,post,put,delete,trace,accept,accept-charset,accept-encoding,accept-language,accept-rang"
    "es,age,allow,authorization,cache-control,connection,content-base,content-encoding,content-language,c"
    "ontent-length,content-location,content-md5,content-range,content-type,date,etag,expect,expires,from,"
    "host,if-match,if-modified-since,if-none-match,if-range,if-unmodified-since,last-modified,location,ma"
    "x-forwards,pragma,proxy-authenticate,proxy-authorization,range,referer,retry-after,server,te,trailer"
    ",transfer-encoding,upgrade,user-agent,vary,via,warning,www-authenticate,method,get,status,200 OK,ver"
    "sion,HTTP/1.1,url,public,set-cookie,keep-alive,origin"
)
_TEXT = (
    "100101201202205206300302303304305306307402405406407408409410411412413414415416417502504505203 Non-Au"
    "thoritative Information204 No Content301 Moved Permanently400 Bad Request401 Unauthorized403 Forbidd"
    "en404 Not Found500 Internal Server Error501 Not Implemented503 Service UnavailableJan Feb Mar Apr Ma"
    "y Jun Jul Aug Sept Oct Nov Dec 00:00:00 Mon, Tue, Wed, Thu, Fri, Sat, Sun, GMTchunked,text/html,imag"
    "e/png,image/jpg,image/gif,application/xml,application/xhtml+xml,text/plain,text/javascript,publicpri"
    "vatemax-age=gzip,deflate,sdchcharset=utf-8charset=iso-8859-1,utf-,*,enq=0."
)


def _counted(word: str) -> bytes:
    return len(word).to_bytes(4) + word.encode()


DICTIONARY = b"".join(map(_counted, _WORDS.split(","))) + _TEXT.encode()


class Opened(NamedTuple):
    stream: int
    headers: dict[str, str]


class Data(NamedTuple):
    stream: int
    data: bytes
    is_last: bool


class Spdy:
    """The server's end. It only accepts streams, and a frame that makes no sense raises `ValueError`."""

    def __init__(self) -> None:
        self._inflater, self._deflater = (
            zlib.decompressobj(zdict=DICTIONARY),
            zlib.compressobj(zdict=DICTIONARY),
        )
        self._received, self._to_send = bytearray(), bytearray()

    def receive(self, data: bytes) -> Iterator[Opened | Data]:
        self._received += data
        while len(self._received) >= 8:
            first, second = struct.unpack_from(">II", self._received)
            if (size := second & 0xFF_FFFF) > MAX_FRAME_BYTES:
                raise ValueError("the frame is too large")
            if len(self._received) < 8 + size:
                return
            body = bytes(self._received[8 : 8 + size])
            del self._received[: 8 + size]
            if not first >> 31:
                yield Data(first, body, bool(second >> 24 & _FIN))
            elif first == _CONTROL | _SYN_STREAM:
                yield self._accept(body)
            elif first == _CONTROL | _RST_STREAM:
                yield Data(int.from_bytes(body[:4]), b"", True)
            elif first == _CONTROL | _PING:
                self._frame(first, body)

    def send(self, stream: int, data: bytes, *, is_last: bool = False) -> None:
        for start in range(0, len(data), MAX_FRAME_BYTES):
            self._frame(stream, data[start : start + MAX_FRAME_BYTES])
        if is_last:
            self._frame(stream, b"", _FIN)

    def to_send(self) -> bytes:
        data, self._to_send = self._to_send, bytearray()
        return bytes(data)

    def _accept(self, body: bytes) -> Opened:
        try:
            block = self._inflater.decompress(body[10:], MAX_HEADER_BYTES)
        except zlib.error as error:
            raise ValueError(error) from None
        if self._inflater.unconsumed_tail:
            raise ValueError("the headers are too large")
        words, at = [], 4
        while at < len(block):
            start, at = at + 4, at + 4 + int.from_bytes(block[at : at + 4])
            words.append(block[start:at].decode())
        no_headers = self._deflater.compress(bytes(4)) + self._deflater.flush(zlib.Z_SYNC_FLUSH)
        self._frame(_CONTROL | _SYN_REPLY, body[:4] + no_headers)
        return Opened(int.from_bytes(body[:4]), dict(zip(words[::2], words[1::2], strict=True)))

    def _frame(self, first: int, body: bytes, flags: int = 0) -> None:
        self._to_send += struct.pack(">II", first, flags << 24 | len(body)) + body
