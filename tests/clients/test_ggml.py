"""The operators of llama.cpp's ggml: its CUDA backend against its CPU backend, on the same tensors."""

import ctypes
import os
import unittest
from collections.abc import Callable
from ctypes import c_bool, c_float, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

import numpy

LIBRARIES = Path(os.environ["HEDDLE_DEPS"]) / "llama/lib"
GGML = ctypes.CDLL(str(LIBRARIES / "libggml.so"))

F32, F16, I32 = 0, 1, 26
QUANTISED = {"q4_0": 2, "q5_1": 7, "q8_0": 8, "q2_K": 10, "q4_K": 12, "q6_K": 14, "iq4_nl": 20, "mxfp4": 39}


class Parameters(ctypes.Structure):
    _fields_ = (("mem_size", c_size_t), ("mem_buffer", c_void_p), ("no_alloc", c_bool))


def call(name: str, *arguments: Any, result: Any = c_void_p) -> Any:
    """Calls ggml_NAME. Python's floats go as C's, and a pointer comes back as one."""
    function = getattr(GGML, f"ggml_{name}")
    function.restype = result
    value = function(*(c_float(word) if isinstance(word, float) else word for word in arguments))
    return c_void_p(value) if result is c_void_p else value


class Tensor(NamedTuple):
    type: int
    shape: tuple[int, ...]  # in NumPy's order, which is the reverse of ggml's
    data: bytes


def random(*shape: int, type: int = F32, scale: float = 1) -> Tensor:
    values = numpy.random.default_rng(shape).uniform(-scale, scale, shape).astype("float32")
    data = ctypes.create_string_buffer(values.nbytes)
    extent = map(c_int64, (0, values.size // shape[-1], shape[-1]))
    size = call("quantize_chunk", type, values.ctypes, data, *extent, None, result=c_size_t)
    return Tensor(type, shape, data.raw[:size])


def evaluate(backend: c_void_p, operator: Callable[..., c_void_p], inputs: tuple[Tensor, ...]) -> Any:
    """The backend gets the whole graph, so it cannot leave any of it to another."""
    context = call("init", Parameters(1 << 20, None, True))
    tensors = [
        call("new_tensor", context, type, len(shape), (c_int64 * len(shape))(*reversed(shape)))
        for type, shape, _ in inputs
    ]
    output = operator(context, *tensors)
    graph = call("new_graph", context)
    call("build_forward_expand", graph, output)
    buffer = call("backend_alloc_ctx_tensors", context, backend)
    for tensor, (_, _, data) in zip(tensors, inputs, strict=True):
        call("backend_tensor_set", tensor, data, c_size_t(0), c_size_t(len(data)))
    if status := call("backend_graph_compute", backend, graph, result=c_int):
        raise RuntimeError(f"ggml's status is {status}")
    values = numpy.empty(call("nelements", output, result=c_int64), "float32")
    call("backend_tensor_get", output, values.ctypes, c_size_t(0), c_size_t(values.nbytes))
    call("backend_buffer_free", buffer)
    call("free", context)
    return values.astype("float64")


def operator(name: str, *constants: float | None) -> Callable[..., c_void_p]:
    return lambda *operands: call(name, *operands, *constants)


class Operators(unittest.TestCase):
    def setUp(self) -> None:
        self.cuda, self.cpu = call("backend_cuda_init", 0), call("backend_cpu_init")
        self.assertTrue(self.cuda)
        self.addCleanup(call, "backend_free", self.cuda)
        self.addCleanup(call, "backend_free", self.cpu)

    def compare(self, operator: Callable[..., c_void_p], *inputs: Tensor, bound: float = 1e-7) -> None:
        """The bound is on the squared error, as a share of the result's energy."""
        actual, expected = (evaluate(backend, operator, inputs) for backend in (self.cuda, self.cpu))
        self.assertLess(((actual - expected) ** 2).sum() / (expected**2).sum(), bound)

    def multiply(self, type: int, columns: int) -> None:
        # Each backend rounds the second operand to 8 bits in its own way.
        self.compare(operator("mul_mat"), random(200, 1024, type=type), random(columns, 1024), bound=5e-4)

    def test_quantised_product_with_a_vector(self) -> None:
        for name, type in QUANTISED.items():
            with self.subTest(name):
                self.multiply(type, 1)

    def test_quantised_product_with_a_matrix(self) -> None:
        """More than 8 columns take the kernels that use mma."""
        for name, columns in (("q4_0", 5), ("q4_0", 40), ("q8_0", 16), ("q4_K", 24), ("q6_K", 16)):
            with self.subTest(name, columns=columns):
                self.multiply(QUANTISED[name], columns)

    def test_softmax(self) -> None:
        for width in (31, 1024, 5000):
            with self.subTest(width=width):
                self.compare(operator("soft_max"), random(3, 7, width, scale=10))
        masked = operator("soft_max_ext", 0.125, 8.0)
        self.compare(masked, random(4, 16, 256, scale=10), random(16, 256, type=F16))

    def test_rope(self) -> None:
        positions = Tensor(I32, (9,), numpy.arange(0, 450, 50, dtype="int32").tobytes())
        # The shapes differ, or ggml would launch the previous CUDA graph again, with its old constants.
        cases = (("plain", 0, 1.0, 0.0), ("NeoX", 2, 1.0, 0.0), ("YaRN", 2, 0.25, 1.0))
        for heads, (name, mode, scale, yarn) in enumerate(cases, 6):
            with self.subTest(name):
                rope = operator("rope_ext", None, 96, mode, 512, 10000.0, scale, yarn, 1.0, 32.0, 1.0)
                self.compare(rope, random(9, heads, 128), positions)

    def test_norms(self) -> None:
        for name in ("norm", "rms_norm", "l2_norm"):
            for width in (100, 4096):
                with self.subTest(name, width=width):
                    self.compare(operator(name, 1e-6), random(3, 5, width))
