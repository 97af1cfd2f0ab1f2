"""NVML through NVIDIA's own Python binding, against the driver: under `heddle run`, with two devices."""

import ctypes
import os
import re
import subprocess
import sys
import unittest
import uuid
from pathlib import Path

import pynvml as nvml  # type: ignore[import-not-found]

cuda = ctypes.CDLL("libcuda.so.1")
library = ctypes.CDLL("libnvidia-ml.so.1")

# From cuda.h.
COMPUTE_MODE, PCI_BUS, PCI_DEVICE, PCI_DOMAIN, CAPABILITY_MAJOR, CAPABILITY_MINOR = 20, 33, 34, 50, 75, 76


def call(name: str, *arguments: object) -> None:
    if result := getattr(cuda, name)(*arguments):
        raise RuntimeError(f"{name} returned {result}")


def number(name: str, *arguments: object) -> int:
    """What a call of the driver stores through its first parameter."""
    result = ctypes.c_uint64()
    call(name, ctypes.byref(result), *arguments)
    return result.value


def text(name: str, device: int) -> str:
    result = ctypes.create_string_buffer(256)
    call(name, result, len(result), device)
    return result.value.decode()


class Answers(unittest.TestCase):
    def setUp(self) -> None:
        nvml.nvmlInit()
        self.addCleanup(nvml.nvmlShutdown)
        call("cuInit", 0)
        self.handles = [nvml.nvmlDeviceGetHandleByIndex(index) for index in range(2)]

    def test_versions(self) -> None:
        self.assertEqual(nvml.nvmlSystemGetCudaDriverVersion(), number("cuDriverGetVersion"))
        self.assertEqual(nvml.nvmlSystemGetCudaDriverVersion_v2(), number("cuDriverGetVersion"))
        self.assertRegex(nvml.nvmlSystemGetDriverVersion(), r"^580\.\d+\.\d+$")
        self.assertEqual(nvml.nvmlSystemGetNVMLVersion(), "13." + nvml.nvmlSystemGetDriverVersion())

    def test_identity_is_the_drivers(self) -> None:
        self.assertEqual(nvml.nvmlDeviceGetCount(), number("cuDeviceGetCount"))
        for device, handle in enumerate(self.handles):
            self.assertEqual(nvml.nvmlDeviceGetIndex(handle), device)
            self.assertEqual(nvml.nvmlDeviceGetName(handle), text("cuDeviceGetName", device))
            identifier = ctypes.create_string_buffer(16)
            call("cuDeviceGetUuid_v2", identifier, device)
            self.assertEqual(nvml.nvmlDeviceGetUUID(handle), f"GPU-{uuid.UUID(bytes=identifier.raw)}")
            self.assertFalse(nvml.nvmlDeviceIsMigDeviceHandle(handle))

    def test_attributes_are_the_drivers(self) -> None:
        for device, handle in enumerate(self.handles):
            pci = nvml.nvmlDeviceGetPciInfo(handle)
            major, minor = nvml.nvmlDeviceGetCudaComputeCapability(handle)
            answers = {
                PCI_DOMAIN: pci.domain,
                PCI_BUS: pci.bus,
                PCI_DEVICE: pci.device,
                CAPABILITY_MAJOR: major,
                CAPABILITY_MINOR: minor,
                COMPUTE_MODE: nvml.nvmlDeviceGetComputeMode(handle),
            }
            self.assertEqual(
                answers, {each: number("cuDeviceGetAttribute", each, device) for each in answers}
            )
            self.assertEqual(pci.busIdLegacy, text("cuDeviceGetPCIBusId", device))
            self.assertEqual(pci.busId, "0000" + pci.busIdLegacy)

    def test_memory_follows_the_drivers(self) -> None:
        call("cuCtxSetCurrent", ctypes.c_void_p(number("cuDevicePrimaryCtxRetain", 1)))
        before = nvml.nvmlDeviceGetMemoryInfo(self.handles[1])
        number("cuMemAlloc_v2", ctypes.c_size_t(64 << 20))
        for version in (None, nvml.nvmlMemory_v2):
            memory = nvml.nvmlDeviceGetMemoryInfo(self.handles[1], version)
            self.assertEqual(memory.total, number("cuDeviceTotalMem_v2", 1))
            self.assertEqual(memory.free, number("cuMemGetInfo_v2", ctypes.byref(ctypes.c_size_t())))
            self.assertEqual(memory.used, memory.total - memory.free)
            self.assertGreaterEqual(memory.used - before.used, 64 << 20)

    def test_a_device_is_found_by_its_names(self) -> None:
        for device, handle in enumerate(self.handles):
            pci = nvml.nvmlDeviceGetPciInfo(handle)
            found = [
                nvml.nvmlDeviceGetHandleByPciBusId(each) for each in (pci.busId, pci.busIdLegacy.lower())
            ]
            found.append(nvml.nvmlDeviceGetHandleByUUID(nvml.nvmlDeviceGetUUID(handle)))
            self.assertEqual([nvml.nvmlDeviceGetIndex(each) for each in found], [device] * 3)

    def test_older_revisions_keep_within_their_shorter_structure(self) -> None:
        for revision in (library.nvmlDeviceGetPciInfo, library.nvmlDeviceGetPciInfo_v2):
            room = ctypes.create_string_buffer(b"?" * 100)
            self.assertEqual(revision(self.handles[1], room), nvml.NVML_SUCCESS)
            self.assertEqual(room.value.decode(), text("cuDeviceGetPCIBusId", 1))
            self.assertEqual(room.raw[ctypes.sizeof(nvml.nvmlPciInfo_v2_t) : 100].strip(b"?"), b"")

    def test_bad_arguments(self) -> None:
        room, handle = ctypes.create_string_buffer(256), self.handles[0]
        length = len(nvml.nvmlDeviceGetName(handle))
        invalid, not_found = nvml.NVML_ERROR_INVALID_ARGUMENT, nvml.NVML_ERROR_NOT_FOUND
        for name, arguments, expected in (
            ("nvmlDeviceGetMemoryInfo_v2", (handle, room), nvml.NVML_ERROR_ARGUMENT_VERSION_MISMATCH),
            ("nvmlDeviceGetMemoryInfo", (handle, None), invalid),
            ("nvmlDeviceGetCount_v2", (None,), invalid),
            ("nvmlDeviceGetHandleByIndex_v2", (2, room), invalid),
            ("nvmlDeviceGetHandleByUUID", (None, room), invalid),
            ("nvmlDeviceGetHandleByUUID", (f"GPU-{uuid.UUID(int=1)}".encode(), room), not_found),
            ("nvmlDeviceGetHandleByPciBusId_v2", (b"slot one", room), invalid),
            ("nvmlDeviceGetHandleByPciBusId_v2", (b"0000:FE:1F.0", room), not_found),
            ("nvmlDeviceGetName", (None, room, 256), invalid),
            ("nvmlDeviceGetName", (room, room, 256), invalid),
            ("nvmlDeviceGetName", (handle, None, 256), invalid),
            ("nvmlDeviceGetName", (handle, room, length), nvml.NVML_ERROR_INSUFFICIENT_SIZE),
            ("nvmlDeviceGetName", (handle, room, length + 1), nvml.NVML_SUCCESS),
        ):
            with self.subTest(name, arguments=arguments):
                self.assertEqual(getattr(library, name)(*arguments), expected)

    def test_errors_read_as_in_the_binding(self) -> None:
        for code, expected in nvml.NVMLError._errcode_to_string.items():
            self.assertEqual(nvml.nvmlErrorString(code), expected)

    def test_every_function_of_the_header_is_exported(self) -> None:
        header = (Path(os.environ["HEDDLE_NVML_INCLUDE"]) / "nvml.h").read_text()
        names = re.findall(r"DECLDIR\s+(nvml\w+)\s*\(", header)
        self.assertGreater(len(names), 350)
        self.assertEqual([name for name in names if not hasattr(library, name)], [])


class FreshProcess(unittest.TestCase):
    def python(self, program: str, **settings: str) -> tuple[str, str]:
        prologue = "from pynvml import *; import os; cuda = CDLL('libcuda.so.1'); count = c_int()\n"
        prologue += "raw = CDLL('libnvidia-ml.so.1')\n"
        command = [sys.executable, "-c", prologue + program]
        result = subprocess.run(
            command, env=os.environ | settings, capture_output=True, text=True, check=False
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.strip(), result.stderr

    def test_initialisations_are_counted(self) -> None:
        steps = "DeviceGetCount_v2 Init_v2 Init Shutdown DeviceGetCount_v2 Shutdown DeviceGetCount_v2"
        output, _ = self.python(f"print([raw['nvml' + step](byref(count)) for step in {steps.split()}])")
        self.assertEqual(
            output, str([nvml.NVML_ERROR_UNINITIALIZED, *[0] * 5, nvml.NVML_ERROR_UNINITIALIZED])
        )

    def test_hidden_devices_are_listed(self) -> None:
        for visible in ("1", ""):
            output, _ = self.python("nvmlInit(); print(nvmlDeviceGetCount())", CUDA_VISIBLE_DEVICES=visible)
            self.assertEqual(output, "2")

    def test_a_program_may_go_on_to_fork_and_to_choose_a_device(self) -> None:
        output, _ = self.python("""
nvmlInit()
memory = nvmlDeviceGetMemoryInfo(nvmlDeviceGetHandleByIndex(1))
assert 0 < memory.free <= memory.total
os.environ["CUDA_VISIBLE_DEVICES"] = "1"
if os.fork() == 0:
    print(cuda.cuInit(0), cuda.cuDeviceGetCount(byref(count)), count.value, nvmlDeviceGetCount())
else:
    os.wait()
""")
        self.assertEqual(output, "0 0 1 2")

    def test_the_capability_follows_the_setting(self) -> None:
        program = "nvmlInit(); print(nvmlDeviceGetCudaComputeCapability(nvmlDeviceGetHandleByIndex(0)))"
        self.assertEqual(self.python(program, HEDDLE_COMPUTE_CAPABILITY="12.0")[0], "(12, 0)")

    def test_a_missing_call_names_itself_once(self) -> None:
        program = "nvmlInit(); print([raw.nvmlUnitGetCount(byref(count)) for _ in range(2)])"
        output, errors = self.python(program)
        self.assertEqual(output, str([nvml.NVML_ERROR_NOT_SUPPORTED] * 2))
        self.assertEqual(errors, "heddle: nvmlUnitGetCount: this call is not implemented\n")

    def test_a_failed_start_says_why(self) -> None:
        program = (
            "print(raw.nvmlInit_v2()); nvmlInitWithFlags(NVML_INIT_FLAG_NO_GPUS); print(nvmlDeviceGetCount())"
        )
        output, errors = self.python(program, HEDDLE_DEVICE="abacus")
        self.assertEqual(output.split(), [str(nvml.NVML_ERROR_DRIVER_NOT_LOADED), "0"])
        self.assertRegex(errors, r"^heddle: nvmlInit_v2: .*HEDDLE_DEVICE.*abacus.*\n$")

    def test_calls_are_logged(self) -> None:
        _, errors = self.python("nvmlInit(); nvmlDeviceGetCount()", HEDDLE_LOG="api")
        self.assertIn("[api] nvmlDeviceGetCount_v2(deviceCount=[2]) = NVML_SUCCESS\n", errors)


if __name__ == "__main__":
    unittest.main()
