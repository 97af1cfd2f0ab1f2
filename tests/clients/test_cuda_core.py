"""NVIDIA's cuda.core, which asks NVRTC and nvJitLink for cubins."""

import unittest
from typing import Any

import cupy
from cuda import core

KERNEL = """
__device__ int scale(int);
extern "C" __global__ void fill(int* out) { out[threadIdx.x] = scale(threadIdx.x); }
"""
FUNCTION = "__device__ int factor = 7; __device__ int scale(int x) { return x * factor; }"


class Programs(unittest.TestCase):
    def setUp(self) -> None:
        self.device = core.Device()
        self.device.set_current()
        self.architecture = f"sm_{self.device.arch}"

    def compile(self, source: str, kind: str) -> Any:
        options = core.ProgramOptions(
            arch=self.architecture,
            relocatable_device_code=True,
            link_time_optimization=kind == "ltoir" or None,
        )
        return core.Program(source, "c++", options).compile(kind)

    def check(self, code: Any) -> None:
        out = cupy.zeros(40, "int32")
        stream = self.device.default_stream
        core.launch(stream, core.LaunchConfig(grid=1, block=40), code.get_kernel("fill"), out.data.ptr)
        stream.sync()
        self.assertEqual(out.tolist(), list(range(0, 280, 7)))

    def test_compiled(self) -> None:
        self.check(self.compile(KERNEL + FUNCTION, "cubin"))

    def test_linked(self) -> None:
        for kinds in (("ptx", "ptx"), ("cubin", "ptx"), ("ltoir", "ltoir"), ("ltoir", "cubin")):
            with self.subTest(kinds):
                options = core.LinkerOptions(
                    arch=self.architecture, link_time_optimization="ltoir" in kinds or None
                )
                linker = core.Linker(*map(self.compile, (KERNEL, FUNCTION), kinds), options=options)
                self.assertEqual(linker.backend, "nvJitLink")
                self.check(linker.link("cubin"))
