"""A text space that survives Gymnasium's asynchronous vector environment, and is quick to check."""

import multiprocessing
import string
from collections.abc import Iterator, Sequence
from ctypes import c_char
from typing import Any

from gymnasium.spaces import Text
from gymnasium.vector import utils

CHARACTERS = string.ascii_letters + string.digits + string.punctuation + " \n"


class PlainText(Text):
    """Printable ASCII and line breaks."""

    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, min_length=0, charset=CHARACTERS)

    def __reduce__(self) -> tuple[type["PlainText"], tuple[int], dict[str, Any]]:
        """Its tables of characters are quicker to make than to copy, and would be most of a snapshot."""
        return type(self), (self.max_length,), {"_np_random": self._np_random}

    def contains(self, x: Any) -> bool:
        return (
            isinstance(x, str)
            and len(x) <= self.max_length
            and x.isascii()
            and x.replace("\n", " ").isprintable()
        )


class _SharedTexts(Sequence[str]):
    """A live view of the workers' observations.

    The vector environment reads its shared memory once, and deep-copies what it got after every step. For
    Gymnasium's own `Text` that is a tuple of the strings as they were then: blank for ever.
    """

    def __init__(self, slots: list[Any]) -> None:
        self._slots = slots

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __iter__(self) -> Iterator[str]:
        return (slot.value.decode() for slot in self._slots)

    def __deepcopy__(self, memo: object) -> tuple[str, ...]:
        return tuple(self)


@utils.create_shared_memory.register(PlainText)
def _create(space: PlainText, n: int = 1, ctx: Any = multiprocessing) -> list[Any]:
    return [ctx.RawArray(c_char, space.max_length + 1) for _ in range(n)]


@utils.read_from_shared_memory.register(PlainText)
def _read(space: PlainText, shared_memory: list[Any], n: int = 1) -> _SharedTexts:
    return _SharedTexts(shared_memory)


@utils.write_to_shared_memory.register(PlainText)
def _write(space: PlainText, index: int, value: str, shared_memory: list[Any]) -> None:
    shared_memory[index].value = value.encode()
