"""Calls between a worker and its parent. While one side waits for an answer, it answers the other's calls."""

import pickle
import select
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from io import FileIO
from typing import Any, NoReturn

from incident_env.pacing import step_aside
from incident_env.shell.bash.host import Stopped

Handlers = Mapping[str, Callable[..., object]]

_HEADER_BYTES = 8
_PROMPT_MS = 10
RETURN, _RAISE = "return", "raise"


class Channel:
    """Nothing is buffered, so a forked process can close its copy without writing to it."""

    def __init__(
        self, incoming: FileIO, outgoing: FileIO, most_bytes: int, on_loss: Callable[[], NoReturn]
    ) -> None:
        """The channel is lost when the other side goes, or sends a message of more than `most_bytes`."""
        self._incoming, self._outgoing = incoming, outgoing
        self._most_bytes, self._on_loss = most_bytes, on_loss

    def close(self) -> None:
        for pipe in (self._incoming, self._outgoing):
            with suppress(OSError):
                pipe.close()

    def call(self, handlers: Handlers, name: str, *arguments: object) -> Any:
        self.send(name, arguments)
        return self.serve(handlers)

    def serve(self, handlers: Handlers) -> Any:
        """Until an answer comes. Of exceptions, only `Stopped` crosses to the other side."""
        while True:
            name, content = self._receive()
            if name == RETURN:
                return content
            if name == _RAISE:
                raise content
            try:
                answer = RETURN, handlers[name](*content)
            except Stopped as stopped:
                answer = _RAISE, stopped.with_traceback(None)
            self.send(*answer)

    def send(self, name: str, content: object) -> None:
        message = pickle.dumps((name, content))
        left = memoryview(len(message).to_bytes(_HEADER_BYTES) + message)
        try:
            while left:
                left = left[self._outgoing.write(left) :]
        except (OSError, ValueError):
            self._lose()

    def _is_prompt(self) -> bool:
        if sys.platform == "win32" or self._incoming.closed:  # Windows cannot poll a pipe.
            return False
        poll = select.poll()
        poll.register(self._incoming, select.POLLIN)
        return bool(poll.poll(_PROMPT_MS))

    def _receive(self) -> Any:
        if not self._is_prompt():
            step_aside()
        size = int.from_bytes(self._read(_HEADER_BYTES))
        if size > self._most_bytes:
            self._lose()
        return pickle.loads(self._read(size))

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        left = memoryview(data)
        while left:
            if self._incoming.closed or not (count := self._incoming.readinto(left)):
                self._lose()
            left = left[count:]
        return data

    def _lose(self) -> NoReturn:
        self.close()
        self._on_loss()
