"""Counter-based random numbers."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _host, _native
from ._borrow import borrow, can_borrow
from ._checks import Described, require_dtype, require_fillable
from ._device import choose

Distribution = Literal[
    "words", "u32", "u64", "uniform", "uniform-f32", "uniform-f64", "normal", "normal-f32", "normal-f64"
]

_DTYPES = {
    "u32": "uint32",
    "u64": "uint64",
    "uniform-f32": "float32",
    "uniform-f64": "float64",
    "normal-f32": "float32",
    "normal-f64": "float64",
}


def random(
    size: int | Sequence[int] | None = None,
    distribution: Distribution = "words",
    *,
    seed: int | None = None,
    offset: int = 0,
    generator: str | None = None,
    key: Sequence[int] | None = None,
    counter: Sequence[int] | None = None,
    like: Literal["numpy"] | None = None,
    device: str | None = None,
    out: Any = None,
) -> NDArray[Any] | Any:
    """The values of `mote random`, in C order. They depend on the stream and their index, not on the device.

    Nothing is remembered between calls: for new values, raise `offset` or take another seed.

    Args:
        size: The shape of a new NumPy array. Give this or `out`.
        distribution: "words" are the generator's own integers. Uniforms lie in [0, 1). "uniform" and
            "normal" are float64, unless `out` is float32.
        seed: The key as one number of up to 64 bits. The default is 0.
        offset: The index of the first value.
        generator: Philox or Threefry, perhaps with its rounds: "philox4x32" (the default), "threefry2x64-13".
        key: The key as words, word 0 first, in place of `seed`.
        counter: The first block's counter, likewise.
        like: "numpy" gives the integers and uniforms of `numpy.random.Philox(seed)`.
        device: Where to compute. For an array on the host, "auto" is the CPU.
        out: An array to fill and return. One on a card is filled where it is.
    """
    stream = _stream(seed, generator, key, counter, like)
    if (size is None) == (out is None):
        raise ValueError("give size or out, but not both")
    if size is not None:
        out = np.empty(size, _DTYPES[_full_name(distribution, stream, "float64")])

    chosen = choose(device, {"out": out}, auto="cpu")
    target: Described = (
        borrow("out", out, chosen) if can_borrow(chosen, {"out": out}) else _host.output("out", out)
    )
    name = _full_name(distribution, stream, str(target.dtype))
    require_dtype(f"for {distribution}, out", target, [_DTYPES[name]])
    require_fillable({"out": target})
    offset = _whole("offset", offset)
    if offset + math.prod(target.shape) > 2**64:
        raise ValueError("offset and size reach past index 2**64 - 1: move counter instead")

    if isinstance(target, _native.Tensor):
        stream.fill(chosen, name, offset, target)
    elif target.flags.carray:
        stream.fill(chosen, name, offset, np.asarray(target).reshape(-1))
    else:
        values = np.empty(target.size, target.dtype)
        stream.fill(chosen, name, offset, values)
        target[...] = values.reshape(target.shape)
    return out


def _stream(
    seed: int | None,
    generator: str | None,
    key: Sequence[int] | None,
    counter: Sequence[int] | None,
    like: str | None,
) -> _native.Stream:
    if like is not None:
        if like != "numpy" or any(given is not None for given in (generator, key, counter)):
            raise ValueError('like must be "numpy", and takes only a seed')
        return _native.Stream.like_numpy(_whole("seed", seed or 0, bits=128))
    if seed is not None and key is not None:
        raise ValueError("give seed or key, but not both")
    return _native.Stream(
        generator or "philox4x32",
        _whole("seed", seed or 0),
        None if key is None else [_whole("a word of key", word) for word in key],
        None if counter is None else [_whole("a word of counter", word) for word in counter],
    )


def _whole(name: str, number: int, bits: int = 64) -> int:
    number = operator.index(number)
    if not 0 <= number < 2**bits:
        raise ValueError(f"{name} is {number}, and must be from 0 to 2**{bits} - 1")
    return number


def _full_name(distribution: str, stream: _native.Stream, dtype: str) -> str:
    width = "f32" if dtype == "float32" else "f64"
    short = {"words": f"u{stream.word_bits}", "uniform": f"uniform-{width}", "normal": f"normal-{width}"}
    name = short.get(distribution, distribution)
    if name not in _DTYPES:
        raise ValueError(f"distribution is `{distribution}`: choose from {', '.join([*short, *_DTYPES])}")
    return name
