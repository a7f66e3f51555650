"""Record arrays declared as classes, so that kernels read named fields and mypy checks them."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import starmap
from struct import Struct, calcsize
from typing import Annotated, Any, Protocol, TypeVar, get_args, get_origin, overload

import numpy as np
from numpy.typing import NDArray

_Row = TypeVar("_Row")
_Row_co = TypeVar("_Row_co", covariant=True)

Vector = NDArray[np.float64]

# Narrow fields, for the history.
Single = Annotated[float, "f4"]
Short = Annotated[int, "i2"]

_FORMATS = {float: "f8", int: "i4", bool: "?"}


class Table(Protocol[_Row_co]):
    """A NumPy record array. Kernels take a row by its index; Python takes a column by its name."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[_Row_co]: ...
    @overload
    def __getitem__(self, index: int, /) -> _Row_co: ...
    @overload
    def __getitem__(self, index: slice, /) -> "Table[_Row_co]": ...


class Grid(Protocol[_Row_co]):
    """A table for each tick."""

    def __len__(self) -> int: ...
    @overload
    def __getitem__(self, index: tuple[int, int], /) -> _Row_co: ...
    @overload
    def __getitem__(self, index: int, /) -> Table[_Row_co]: ...


@cache
def _dtype_of(row: Any) -> np.dtype[np.void]:
    """`float`, `int` and `bool` are stored as f8, i4 and a byte; `Annotated[T, format]` as its format."""
    return np.dtype(
        [
            (name, get_args(kind)[1] if get_origin(kind) else _FORMATS[kind])
            for name, kind in row.__annotations__.items()
        ],
        align=True,
    )


# NumPy zeroes and copies records field by field, which is many times slower than handling their bytes.
_table_over: Callable[..., Table[Any]] = np.ndarray
_grid_over: Callable[..., Grid[Any]] = np.ndarray


def table(row: Callable[..., _Row], length: int) -> Table[_Row]:
    dtype = _dtype_of(row)
    return _table_over(length, dtype, bytearray(length * dtype.itemsize))


def table_of(row: Callable[..., _Row], rows: list[Any]) -> Table[_Row]:
    """From a tuple of fields for each row."""
    dtype = _dtype_of(row)
    return _table_over(len(rows), dtype, bytearray().join(starmap(_layout_of(dtype).pack, rows)))


def grid(row: Callable[..., _Row], ticks: int, length: int) -> Grid[_Row]:
    dtype = _dtype_of(row)
    return _grid_over((ticks, length), dtype, bytearray(ticks * length * dtype.itemsize))


def array(rows: Table[Any] | Grid[Any]) -> NDArray[Any]:
    """The table as the array that it is, for Python to index by field name."""
    return rows  # type: ignore[return-value]


def duplicate(rows: Table[_Row]) -> Table[_Row]:
    source = array(rows)
    return _table_over(source.shape, source.dtype, bytearray(source.tobytes()))


def join(row: Callable[..., _Row], tables: list[Table[_Row]]) -> Table[_Row]:
    return from_bytes(row, b"".join([array(rows).tobytes() for rows in tables]))


def extend(rows: Grid[_Row], ticks: int) -> Grid[_Row]:
    source = array(rows)
    memory = bytearray(ticks * source.shape[1] * source.itemsize)
    memory[: source.nbytes] = source.tobytes()
    return _grid_over((ticks, source.shape[1]), source.dtype, memory)


def from_bytes(row: Callable[..., _Row], memory: bytes) -> Table[_Row]:
    dtype = _dtype_of(row)
    return _table_over(len(memory) // dtype.itemsize, dtype, bytearray(memory))


def with_columns(rows: Grid[_Row], layout: Sequence[int]) -> Grid[_Row]:
    """`layout` says which of its columns each new one is. A negative number stands for a blank one."""
    source = array(rows)
    wider = _grid_over((len(source), len(layout)), source.dtype, bytearray(len(layout) * source[:, 0].nbytes))
    cell, columns = f"V{source.itemsize}", np.array(layout)
    array(wider).view(cell)[:, columns >= 0] = source.view(cell)[:, columns[columns >= 0]]
    return wider


def fill(rows: Table[Any], index: int, **fields: object) -> None:
    """Set some fields of one row from Python."""
    row = array(rows)[index]
    for name, value in fields.items():
        row[name] = value


def rows_of(rows: Table[Any]) -> Iterator[tuple[Any, ...]]:
    """Each row's fields, with a vector's items in its place. NumPy's `tolist` takes several times as long."""
    source = array(rows)
    return _layout_of(source.dtype).iter_unpack(source.tobytes())


@cache
def _layout_of(dtype: np.dtype[np.void]) -> Struct:
    """`struct` aligns fields as NumPy does, and leaves only the padding at the end to us."""
    fields = "".join(f"{math.prod(dtype[name].shape)}{dtype[name].base.char}" for name in dtype.names or ())
    return Struct(f"{fields}{dtype.itemsize - calcsize(fields)}x")
