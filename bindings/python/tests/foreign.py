"""The least of an array library. It keeps NumPy's arrays, and shows them only through DLPack."""

import ctypes

import numpy as np

float64 = np.float64


class Array:
    def __init__(self, values):
        self.values = values

    def __getitem__(self, index):
        return type(self)(self.values[index])

    @property
    def T(self):
        return type(self)(self.values.T)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)


class OldArray(Array):
    """From before version 1 of the protocol."""

    def __dlpack__(self, stream=None):
        return self.values.__dlpack__(stream=stream)


class CardArray(Array):
    """Claims to be on a card, and writes each request for a stream into the log of the stand-in driver."""

    card = 0

    def __dlpack_device__(self):
        return 2, self.card

    def __dlpack__(self, *, stream, **options):
        capsule = self.values.__dlpack__(**options)
        ctypes.CDLL("libcuda.so.1").note(b"wait", ctypes.c_size_t(stream))
        return capsule


class Card:
    """Like CuPy's devices: inside `with`, it is the one that new arrays go to."""

    current = 0

    def __init__(self, number):
        self.number = number

    def use(self):
        Card.current = self.number

    def __enter__(self):
        self.outer = Card(Card.current)
        self.use()

    def __exit__(self, *_):
        self.outer.use()


class CuPyLikeArray(CardArray):
    def __init__(self, values):
        super().__init__(values)
        self.card, self.device = Card.current, Card(Card.current)

    def __dlpack__(self, **options):
        assert Card.current == self.card, "another card's stream would be waited for"
        return super().__dlpack__(**options)


def empty_like(array, dtype):
    return type(array)(np.full_like(array.values, np.nan, dtype))
