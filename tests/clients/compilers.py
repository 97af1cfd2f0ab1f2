"""NVRTC, nvJitLink and the driver, through ctypes."""

import ctypes
from ctypes import byref, c_char_p, c_size_t, c_void_p

CUBIN, PTX, LTO_IR, FATBIN, OBJECT, LIBRARY, ANY = 1, 2, 3, 4, 5, 6, 10


def strings(words: tuple[str, ...]) -> tuple[int, ctypes.Array[c_char_p]]:
    return len(words), (c_char_p * len(words))(*(word.encode() for word in words))


class Job:
    def __init__(self, library: ctypes.CDLL, prefix: str) -> None:
        self.library, self.prefix, self.handle = library, prefix, c_void_p()

    def call(self, name: str, *arguments: object) -> int:
        return int(self.library[self.prefix + name](*arguments))

    def get(self, product: str) -> bytes:
        size = c_size_t()
        status = self.call(f"Get{product}Size", self.handle, byref(size))
        data = ctypes.create_string_buffer(size.value)
        if status := status or self.call(f"Get{product}", self.handle, data):
            raise LookupError(status)
        return data.raw


class Program(Job):
    def __init__(self, nvrtc: ctypes.CDLL, source: str, *options: str) -> None:
        super().__init__(nvrtc, "nvrtc")
        self.call("CreateProgram", byref(self.handle), source.encode(), b"source.cu", 0, None, None)
        self.status = self.call("CompileProgram", self.handle, *strings(options))


class Link(Job):
    """It stops at the first step that fails."""

    def __init__(self, nvjitlink: ctypes.CDLL, inputs: list[tuple[int, bytes | str]], *options: str) -> None:
        super().__init__(nvjitlink, "nvJitLink")
        self.status = self.call("Create", byref(self.handle), *strings(options))
        for kind, data in inputs:
            self.status = self.status or (
                self.call("AddFile", self.handle, kind, data.encode())
                if isinstance(data, str)
                else self.call("AddData", self.handle, kind, data, c_size_t(len(data)), b"input")
            )
        self.status = self.status or self.call("Complete", self.handle)


def result_of(image: bytes) -> int:
    """What the kernel `probe` makes of a 6."""
    cuda = ctypes.CDLL("libcuda.so.1")
    context, module, kernel, memory = c_void_p(), c_void_p(), c_void_p(), c_void_p()
    arguments = (c_void_p * 1)(ctypes.addressof(memory))
    value = ctypes.c_int(6)
    for name, *words in (
        ("Init", 0),
        ("DevicePrimaryCtxRetain", byref(context), 0),
        ("CtxSetCurrent", context),
        ("ModuleLoadData", byref(module), image),
        ("ModuleGetFunction", byref(kernel), module, b"probe"),
        ("MemAlloc_v2", byref(memory), c_size_t(4)),
        ("MemcpyHtoD_v2", memory, byref(value), c_size_t(4)),
        ("LaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, arguments, None),
        ("MemcpyDtoH_v2", byref(value), memory, c_size_t(4)),
    ):
        if status := cuda[f"cu{name}"](*words):
            raise RuntimeError(f"cu{name} gives {status}")
    return value.value
