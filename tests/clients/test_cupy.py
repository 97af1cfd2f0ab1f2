"""CuPy against NumPy. It asks NVRTC for cubins, and brings its own CUB and Thrust kernels."""

import unittest
from collections.abc import Callable
from typing import Any

import cupy
import cupyx
import numpy


def random(shape: int | tuple[int, ...], dtype: str = "float32", seed: int = 1) -> Any:
    generator = numpy.random.default_rng(seed)
    values = generator.uniform(-1, 1, shape)
    match numpy.dtype(dtype).kind:
        case "c":
            values = values + 1j * generator.uniform(-1, 1, shape)
        case "i":
            values = values * 100
        case "u":
            values = abs(values) * 100
    return values.astype(dtype)


class Comparison(unittest.TestCase):
    def assert_same(self, actual: Any, expected: Any, tolerance: float = 0) -> None:
        numpy.testing.assert_allclose(cupy.asnumpy(actual), expected, tolerance, tolerance, strict=True)

    def compare(self, function: Callable[..., Any], *arrays: Any, tolerance: float = 0) -> None:
        """Calls function(xp, *arrays) with each library as xp."""
        actual = function(cupy, *map(cupy.asarray, arrays))
        expected = function(numpy, *(array.copy() for array in arrays))
        if not isinstance(expected, tuple):
            actual, expected = (actual,), (expected,)
        for ours, theirs in zip(actual, expected, strict=True):
            self.assertIsInstance(ours, cupy.ndarray)
            self.assert_same(ours, theirs, tolerance)


BLOCK_SUMS = """
extern "C" __global__ void block_sums(const int* in, int* out, int count) {
    extern __shared__ int partial[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int sum = i < count ? in[i] : 0;
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < blockDim.x / 32)
        atomicAdd(&out[blockIdx.x], partial[threadIdx.x]);
}
"""


class Smoke(Comparison):
    """One of each kind, small enough for the simulator."""

    def test_elementwise(self) -> None:
        self.compare(lambda xp, a, b: xp.exp(a) * b, random((20, 30)), random(30), tolerance=1e-6)

    def test_reduction(self) -> None:
        self.compare(lambda xp, a: (a.sum(), a.sum(axis=0)), random((40, 50), "int64"))

    def test_indexing(self) -> None:
        self.compare(lambda xp, a, i: a[i], random(100), random(300, "int64"))

    def test_sorting(self) -> None:
        self.compare(lambda xp, a: xp.sort(a), random(1000, "int32"))

    def test_scan(self) -> None:
        self.compare(lambda xp, a: a.cumsum(), random(3000, "int64"))

    def test_raw_kernel(self) -> None:
        values = random(1000, "int32")
        sums = cupy.zeros(8, "int32")
        kernel = cupy.RawKernel(BLOCK_SUMS, "block_sums")
        kernel((8,), (128,), (cupy.asarray(values), sums, numpy.int32(1000)), shared_mem=16)
        self.assert_same(sums, numpy.add.reduceat(values, range(0, 1000, 128), dtype="int32"))

    def test_graph(self) -> None:
        values = random(500, "int64")
        total, step = cupy.zeros(500, "int64"), cupy.asarray(values)
        with cupy.cuda.Stream() as stream:
            stream.begin_capture()
            total += step
            total += total
            graph = stream.end_capture()
            self.assertFalse(total.get().any())
            for _ in range(3):
                graph.launch()
            self.assert_same(total, 14 * values)


class Elementwise(Comparison):
    def test_arithmetic_is_exact(self) -> None:
        for dtype in ("float16", "float32", "float64"):
            with self.subTest(dtype):
                self.compare(lambda xp, a, b: (a + b, a / b), random(999, dtype), random(999, dtype, 2) + 2)

    def test_integers(self) -> None:
        for dtype in ("int8", "uint16", "int64"):
            with self.subTest(dtype):
                a, b = random(999, dtype), random(999, dtype, 2) | 1
                self.compare(lambda xp, a, b: (a // b, a % b, a * b), a, b)

    def test_functions(self) -> None:
        for dtype, tolerance in (("float32", 1e-6), ("float64", 1e-14)):
            with self.subTest(dtype):
                self.compare(
                    lambda xp, a, b: (xp.sin(a * 1e6), xp.log(b), xp.arctan2(a, b), b**a),
                    random(999, dtype),
                    random(999, dtype, 2) + 2,
                    tolerance=tolerance,
                )

    def test_complex_numbers(self) -> None:
        a, b = random(999, "complex128"), random(999, "complex128", 2)
        self.compare(lambda xp, a, b: (a / b, xp.sqrt(a), abs(a)), a, b, tolerance=1e-13)

    def test_special_values(self) -> None:
        values = numpy.array([numpy.nan, numpy.inf, -numpy.inf, 0, -0.0, 0.5, 1.5, -2.5], "float32")
        self.compare(
            lambda xp, a: (xp.maximum(a[:, None], a), xp.fmin(a[:, None], a), xp.rint(a), xp.signbit(a)),
            values,
        )

    def test_views_and_casts(self) -> None:
        self.compare(lambda xp, a: (a.T[::2, ::-3] * 50).astype("int16"), random((7, 31, 45)))

    def test_fusion(self) -> None:
        a, b = random(999), random(999, seed=2)
        fused = cupy.fuse(kernel_name="choose")(lambda x, y: cupy.where(x > y, x * x, y + 1))
        self.assert_same(fused(cupy.asarray(a), cupy.asarray(b)), numpy.where(a > b, a * a, b + 1))


class Reductions(Comparison):
    def test_of_everything(self) -> None:
        self.compare(
            lambda xp, a: (a.sum(), a.min(), a.argmax(), a.var(), (a > -1).all()),
            random(300_001, "float64"),
            tolerance=1e-10,
        )

    def test_along_axes(self) -> None:
        self.compare(
            lambda xp, a: (a.sum(axis=2), a.max(axis=1), a.argmin(axis=0), a.mean(axis=(0, 2))),
            random((33, 65, 129), "int32"),
            tolerance=1e-12,
        )

    def test_histograms(self) -> None:
        self.compare(lambda xp, a: xp.bincount(a), random(50_000, "uint8"))
        self.compare(
            lambda xp, a, edges: xp.histogram(a, edges)[0], random(50_000), numpy.linspace(-1, 1, 18)
        )

    def test_of_the_users(self) -> None:
        a = random((50, 700), "float64")
        norm = cupy.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "length")
        self.assert_same(norm(cupy.asarray(a), axis=1), numpy.linalg.norm(a, axis=1), 1e-13)


class Indexing(Comparison):
    def test_masks(self) -> None:
        self.compare(lambda xp, a: (a[a > 0.5], *xp.nonzero(a < -0.9)), random((200, 300)))

    def test_arrays_of_indices(self) -> None:
        self.compare(lambda xp, a, i: (a[i, ::2], a[i, -i]), random((100, 100)), random(777, "int64"))

    def test_assignment(self) -> None:
        def assign(xp: Any, a: Any, order: Any) -> Any:
            a[order] = a.copy()
            a[a < 0] = 7
            return a

        self.compare(assign, random(5000), numpy.random.default_rng(1).permutation(5000))

    def test_colliding_updates(self) -> None:
        def scatter(xp: Any, a: Any, indices: Any, values: Any) -> Any:
            xp.add.at(a, indices, values)
            return a

        self.compare(scatter, random(100, "int32"), random(20_000, "int64"), random(20_000, "int32", 2))

    def test_rearranging(self) -> None:
        self.compare(lambda xp, a: xp.concatenate([xp.roll(a, 5, 1), a[::-1]]), random((60, 70)))


class Sorting(Comparison):
    def test_values(self) -> None:
        self.compare(lambda xp, a: xp.sort(a), random(100_003, "int32"))
        self.compare(lambda xp, a: xp.sort(a), numpy.append(numpy.nan, random(20_000, "float64")))

    def test_indices_are_stable(self) -> None:
        self.compare(lambda xp, a: xp.argsort(a, kind="stable"), random(30_000, "int32"))

    def test_rows(self) -> None:
        self.compare(lambda xp, a: xp.sort(a, axis=1), random((30, 500)))

    def test_searching(self) -> None:
        self.compare(
            lambda xp, a, b: xp.searchsorted(xp.unique(a), b), random(150, "int32"), random(999, "int32")
        )


class Scans(Comparison):
    def test_long(self) -> None:
        self.compare(lambda xp, a: a.cumsum(), random(1_000_003, "int64"))
        self.compare(lambda xp, a: a.cumprod(), 1 + random(20_000, "float64") / 100, tolerance=1e-10)

    def test_along_axes(self) -> None:
        self.compare(lambda xp, a: (a.cumsum(axis=0), a.cumsum(axis=1)), random((70, 1500), "int64"))


class RawKernels(Comparison):
    def test_templates_and_variables(self) -> None:
        source = """
            __constant__ float weights[4];
            template <class T>
            __global__ void weigh(T* values) { values[threadIdx.x] *= weights[threadIdx.x % 4]; }
        """
        module = cupy.RawModule(code=source, name_expressions=["weigh<double>"])
        weights, values = random(4), random(64, "float64")
        cupy.ndarray(4, "float32", module.get_global("weights")).set(weights)
        result = cupy.asarray(values)
        module.get_function("weigh<double>")((1,), (64,), (result,))
        self.assert_same(result, values * numpy.tile(weights, 16))

    def test_barrier_across_the_grid(self) -> None:
        source = """
            #include <cooperative_groups.h>
            extern "C" __global__ void reverse(int* values) {
                auto grid = cooperative_groups::this_grid();
                int other = values[grid.size() - 1 - grid.thread_rank()];
                grid.sync();
                values[grid.thread_rank()] = other;
            }
        """
        values = random(256, "int32")
        result = cupy.asarray(values)
        cupy.RawKernel(source, "reverse", enable_cooperative_groups=True)((4,), (64,), (result,))
        self.assert_same(result, values[::-1])

    def test_a_mistake_gets_nvrtcs_message(self) -> None:
        with self.assertRaisesRegex(cupy.cuda.compiler.CompileException, '"nothing" is undefined'):
            cupy.RawKernel("__global__ void k() { nothing(); }", "k").compile()


class Streams(Comparison):
    def test_an_event_orders_two(self) -> None:
        values = random(1_000_000, "int64")
        pinned = cupyx.empty_like_pinned(values)
        pinned[:] = values
        first, second = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
        with first:
            a = cupy.empty_like(values)
            a.set(pinned)
            for _ in range(10):
                a += a
        second.wait_event(first.record())
        with second:
            self.assert_same(a + a, values * 2048)

    def test_host_functions_run_in_order(self) -> None:
        seen = []
        pinned = cupyx.zeros_pinned(1, "int64")
        with cupy.cuda.Stream() as stream:
            a = cupy.asarray([1])
            for _ in range(3):
                a += a
                a.get(out=pinned, blocking=False)
                stream.launch_host_func(lambda _: seen.append(pinned[0]), None)
            stream.synchronize()
        self.assertEqual(seen, [2, 4, 8])

    def test_memory_from_the_drivers_pool(self) -> None:
        with cupy.cuda.using_allocator(cupy.cuda.MemoryAsyncPool().malloc), cupy.cuda.Stream():
            self.compare(lambda xp, a: (a + a).cumsum(), random(10_000, "int64"))


class Graphs(Comparison):
    def test_branches_and_new_inputs(self) -> None:
        a, left, right, total = (cupy.zeros(5000, "int64") for _ in range(4))
        main, side = cupy.cuda.Stream(), cupy.cuda.Stream()
        with main:
            main.begin_capture()
            side.wait_event(main.record())
            cupy.multiply(a, a, out=left)
            with side:
                cupy.add(a, a, out=right)
            main.wait_event(side.record())
            cupy.add(left, right, out=total)
            graph = main.end_capture()
            for seed in (1, 2):
                values = random(5000, "int64", seed)
                a.set(values)
                graph.launch()
                self.assert_same(total, values * (values + 2))

    def test_waiting_during_a_capture_fails(self) -> None:
        with cupy.cuda.Stream() as stream:
            stream.begin_capture()
            with self.assertRaisesRegex(cupy.cuda.runtime.CUDARuntimeError, "CaptureUnsupported"):
                stream.synchronize()
            with self.assertRaisesRegex(cupy.cuda.runtime.CUDARuntimeError, "CaptureInvalidated"):
                stream.end_capture()
