"""Tests the library that CMake has built in build/. A test of Numba or CuPy code runs in the same way."""

import ctypes
import random
from pathlib import Path

library = ctypes.CDLL(f"{Path(__file__).parent}/build/libhistogram.so")


def histogram(data: bytes) -> list[int]:
    counts = (ctypes.c_uint * 256)()
    assert library.histogram(data, len(data), counts) == 0
    return list(counts)


def test_random_bytes() -> None:
    data = random.Random(1).randbytes(100_000)
    assert histogram(data) == [data.count(value) for value in range(256)]


def test_every_thread_contends_for_one_count() -> None:
    assert histogram(bytes(5000)) == [5000] + [0] * 255
