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
        ctypes.CDLL("libcuda.so").note(b"wait", ctypes.c_size_t(stream))
        return capsule


def empty_like(array, dtype):
    return type(array)(np.full_like(array.values, np.nan, dtype))
