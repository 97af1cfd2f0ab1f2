"""What the NVRTC and nvJitLink shims do, beside NVIDIA's libraries. Start it under `heddle run`."""

import ctypes
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from compilers import ANY, CUBIN, FATBIN, LIBRARY, LTO_IR, OBJECT, PTX, Link, Program, result_of

BUILD = Path(os.environ["HEDDLE_BUILD_DIR"])
DEPS = Path(os.environ["HEDDLE_DEPS"])

KERNEL = '__device__ int scale(int); extern "C" __global__ void probe(int* value) { *value = scale(*value); }'
FUNCTION = "__device__ int factor = 7; __device__ int scale(int x) { return x * factor; }"
ARCH = "-arch=sm_86"


def functions(library: Path) -> set[str]:
    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    return set(re.findall(r" [TW] (\S+)", symbols))


class Cuda13(unittest.TestCase):
    major, folder, nvcc = 13, DEPS / "cupy/lib", Path(os.environ["HEDDLE_NVCC"])

    def setUp(self) -> None:
        self.names = [f"libnvrtc.so.{self.major}", f"libnvJitLink.so.{self.major}"]
        self.nvrtc, self.nvjitlink = (ctypes.CDLL(str(self.folder / name)) for name in self.names)
        self.their_nvrtc, self.their_nvjitlink = (
            ctypes.CDLL(f"/./{self.folder}/{name}") for name in self.names
        )

    def part(self, source: str, kind: int) -> tuple[int, bytes]:
        product = {CUBIN: "CUBIN", PTX: "PTX", LTO_IR: "LTOIR"}[kind]
        return kind, Program(self.nvrtc, source, ARCH, "-dlto" if kind == LTO_IR else "-dc").get(product)

    def test_exports_include_nvidias(self) -> None:
        for name in self.names:
            theirs = functions(self.folder / name)
            self.assertGreater(len(theirs), 20)
            self.assertEqual(theirs - functions(BUILD / "lib/heddle" / name), set())

    def test_a_cubin_is_the_ptx_for_its_architecture(self) -> None:
        for options in (
            ["-arch=sm_90a"],
            [" -arch=sm_90a"],
            ["--gpu-architecture=sm_90a"],
            ["--gpu-architecture", "sm_90a"],
            ["-arch", "sm_90a"],
        ):
            with self.subTest(options):
                theirs = Program(self.their_nvrtc, KERNEL + FUNCTION, *options)
                self.assertEqual(theirs.get("CUBIN")[:4], b"\x7fELF")
                ours = Program(self.nvrtc, KERNEL + FUNCTION, *options, "--ptxas-options=-v")
                self.assertEqual(ours.get("CUBIN"), theirs.get("PTX"))
                self.assertEqual(ours.get("ProgramLog"), b"\0")  # ptxas did not run
                self.assertEqual(result_of(ours.get("CUBIN")), 42)

    def test_other_options_stay_as_they_are(self) -> None:
        program = Program(self.nvrtc, "__device__ int NAME;", ARCH, "-DNAME=sm_86_count")
        self.assertIn(b" sm_86_count;", program.get("CUBIN"))

    def test_compiling_gives_no_cubin_where_nvidias_gives_none(self) -> None:
        for source, *options in (
            ("wrong", ARCH),
            ("", "-arch=sm_1"),
            ("", "-arch"),
            (FUNCTION, ARCH, "-dlto"),
        ):
            with self.subTest(source=source, options=options):
                ours, theirs = (Program(each, source, *options) for each in (self.nvrtc, self.their_nvrtc))
                self.assertEqual(ours.status, theirs.status)
                self.assertEqual(ours.get("ProgramLog"), theirs.get("ProgramLog"))
                self.assertEqual((ours.get("CUBIN"), theirs.get("CUBIN")), (b"", b""))

    def test_null_pointers_are_refused(self) -> None:
        for name, *arguments in (("CompileProgram", None, 1, None), ("GetCUBINSize", None, None)):
            call = f"nvrtc{name}"
            self.assertEqual(self.nvrtc[call](*arguments), self.their_nvrtc[call](*arguments))
        link = Link(self.nvjitlink, [], ARCH)
        for name, *words in (
            ("Create", None, 0, None),
            ("Destroy", None),
            ("AddData", link.handle, PTX, None, 1, None),
            ("AddFile", link.handle, PTX, None),
            ("Complete", None),
            ("GetLinkedCubinSize", link.handle, None),
            ("GetLinkedCubin", link.handle, None),
        ):
            self.assertEqual(link.call(name, *words), 3 if self.major == 12 else 10, name)
        self.assertEqual(link.call("Destroy", ctypes.byref(link.handle)), 0)
        self.assertIsNone(link.handle.value)

    def test_links_what_nvrtc_makes(self) -> None:
        for kinds, *options in (
            ((PTX, CUBIN),),
            ((PTX, PTX), "-lto"),
            ((LTO_IR, PTX), "-lto"),
            ((LTO_IR, LTO_IR), "-lto"),
            ((LTO_IR, LTO_IR), "-lto", "-ptx"),
        ):
            with self.subTest(kinds=kinds, options=options):
                parts = list(map(self.part, (KERNEL, FUNCTION), kinds))
                for inputs in (parts, [(ANY, data) for _, data in parts]):
                    link = Link(self.nvjitlink, [*inputs], ARCH, *options)
                    self.assertEqual(link.status, 0, link.get("ErrorLog"))
                    self.assertEqual(result_of(link.get("LinkedCubin")), 42)
                    self.assertEqual(link.get("LinkedPtx"), link.get("LinkedCubin"))

    def test_links_what_nvcc_makes(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "scale.cu").write_text(FUNCTION)
        for kind, form, *options in (
            (OBJECT, "-dc"),
            (LIBRARY, "-lib"),
            (CUBIN, "-cubin -lineinfo"),
            (FATBIN, "-fatbin"),
            (FATBIN, "-fatbin -dlto", "-lto"),
        ):
            with self.subTest(form):
                command = [str(self.nvcc), ARCH, "-rdc=true", *form.split(), "scale.cu", "-o", "scale"]
                subprocess.run(command, cwd=folder, check=True)
                kernel = self.part(KERNEL, LTO_IR if options else PTX)
                link = Link(self.nvjitlink, [kernel, (kind, str(folder / "scale"))], ARCH, *options)
                self.assertEqual(link.status, 0, link.get("ErrorLog"))
                self.assertEqual(result_of(link.get("LinkedCubin")), 42)

    def test_linking_fails_as_nvidias_does(self) -> None:
        cases: list[tuple[list[tuple[int, bytes | str]], list[str], bytes]] = [
            ([], [ARCH, "-wrong"], b"-wrong"),
            ([], [], b""),
            ([], [ARCH, "-ptx"], b"-lto"),
            ([self.part(KERNEL, PTX)], [ARCH], b"scale"),
            ([self.part(KERNEL, LTO_IR)], [ARCH], b"LTO"),
            ([(PTX, b".version 7.0\nwrong\0")], [ARCH], b"input:2:"),
            ([(ANY, b"neither text nor code")], [ARCH], b"not device code"),
            ([(CUBIN, b"neither text nor code")], [ARCH], b"not device code"),
            ([(9, b".version 7.0")], [ARCH], b"type of input"),
            ([(PTX, "/absent")], [ARCH], b"/absent"),
        ]
        for inputs, options, clue in cases:
            with self.subTest(options=options, clue=clue):
                ours, theirs = (
                    Link(each, inputs, *options) for each in (self.nvjitlink, self.their_nvjitlink)
                )
                self.assertNotEqual(ours.status, 0)
                self.assertEqual(ours.status, theirs.status)
                self.assertIn(clue, ours.get("ErrorLog"))
                self.assertRaises(LookupError, ours.get, "LinkedCubin")

    def test_what_only_heddle_cannot_link_is_explained(self) -> None:
        machine_code = CUBIN, Program(self.their_nvrtc, FUNCTION, ARCH, "-dc").get("CUBIN")
        for function, clue in ((machine_code, b"no PTX"), (self.part(FUNCTION, LTO_IR), b"only LTO IR")):
            link = Link(self.nvjitlink, [self.part(KERNEL, PTX), function], ARCH, "-lto")
            self.assertNotEqual(link.status, 0)
            self.assertIn(clue, link.get("ErrorLog"))


class Cuda12(Cuda13):
    major, folder, nvcc = 12, DEPS / "numba/lib", DEPS / "numba/bin/nvcc"
