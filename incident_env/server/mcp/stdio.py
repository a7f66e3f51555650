"""MCP over standard input and output: one message a line, for a host that starts the server itself."""

import asyncio
import json
from collections.abc import Iterator
from typing import BinaryIO, TextIO

from incident_env.server.mcp import json_rpc
from incident_env.server.mcp.methods import McpMethods
from incident_env.server.reading import read_line
from incident_env.server.refusal import Refusal


def converse(methods: McpMethods, source: BinaryIO, sink: TextIO) -> None:
    """Until the input ends."""
    sessions = methods.sessions
    max_bytes = sessions.settings.max_message_bytes
    sessions.warmup.start()
    with asyncio.Runner() as runner:
        try:
            for line in _lines(source, max_bytes):
                try:
                    answer = runner.run(json_rpc.answer(read_line(line, max_bytes), methods))
                except Refusal as refusal:
                    answer = json_rpc.refused(refusal)
                if answer:
                    print(json.dumps(answer), file=sink, flush=True)
        finally:
            runner.run(sessions.close())


def _lines(source: BinaryIO, max_bytes: int) -> Iterator[bytes]:
    """Of a line that is too long, only as much as shows that."""
    while line := source.readline(max_bytes + 1):
        if line.strip():
            yield line
        while line and not line.endswith(b"\n"):
            line = source.readline(max_bytes)
