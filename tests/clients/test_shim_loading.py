"""Which programs get the NVRTC shim, and which of NVIDIA's libraries it then uses."""

import os
import sys
from pathlib import Path

from harness import BUILD, CommandTest

DEPS = Path(os.environ["HEDDLE_DEPS"])
CUDA_12, CUDA_13 = DEPS / "numba/lib", DEPS / "cupy/lib"
HEDDLES = BUILD / "lib/heddle"

# Prints the version and the kind of "cubin" for each name.
ASK = """
import ctypes, sys
from compilers import Program
for name in sys.argv[1:]:
    nvrtc, major, minor = ctypes.CDLL(name), ctypes.c_int(), ctypes.c_int()
    nvrtc.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    cubin = Program(nvrtc, "", "-arch=sm_86").get("CUBIN")
    print(f"{major.value}.{minor.value}", "PTX" if b".target sm_86" in cubin else cubin[1:4].decode())
"""
PYTHON = (sys.executable, "-c", ASK)

LINKED = """
int printf(const char*, ...), nvrtcCreateProgram(), nvrtcCompileProgram(), nvrtcGetCUBIN();
int main(void) {
    static char cubin[100000];
    const char* option = "-arch=sm_86";
    void* program;
    nvrtcCreateProgram(&program, "", "empty.cu", 0, (void*)0, (void*)0);
    return nvrtcCompileProgram(program, 1, &option) || nvrtcGetCUBIN(program, cubin) || !printf("%s", cubin);
}
"""


class Loading(CommandTest):
    def link(self, tags: str) -> Path:
        options = (CUDA_12 / "libnvrtc.so.12", f"-Wl,-rpath,{CUDA_12},{tags}")
        self.execute("cc", "-std=c11", "-xc", "-", "-xnone", *options, "-o", "linked", stdin=LINKED)
        return self.folder / "linked"

    def test_by_path(self) -> None:
        paths = (CUDA_13 / "libnvrtc.so.13", (CUDA_12 / "libnvrtc.so.12").resolve())
        self.assertEqual(self.heddle("run", *PYTHON, *paths).stdout, "13.0 PTX\n12.4 PTX\n")
        self.assertEqual(
            self.heddle("run", "--keep", "nvrtc", *PYTHON, *paths).stdout, "13.0 ELF\n12.4 ELF\n"
        )

    def test_by_search_and_then_by_path(self) -> None:
        names = ("libnvrtc.so.12", CUDA_12 / "libnvrtc.so.12", (CUDA_12 / "libnvrtc.so.12").resolve())
        result = self.heddle("run", *PYTHON, *names, LD_LIBRARY_PATH=str(CUDA_12))
        self.assertEqual(result.stdout, "12.4 PTX\n" * 3)

    def test_by_a_name_without_a_version(self) -> None:
        (self.folder / "libnvrtc.so").symlink_to(CUDA_12 / "libnvrtc.so.12")
        self.assertEqual(self.heddle("run", *PYTHON, "libnvrtc.so", LD_LIBRARY_PATH=".").stdout, "12.4 PTX\n")

    def test_by_an_rpath(self) -> None:
        program = self.link("--disable-new-dtags")
        self.assertIn("ELF", self.execute(program).stdout)
        self.assertIn("release 12.4", self.heddle("run", program).stdout)

    def test_what_is_absent_stays_absent(self) -> None:
        result = self.heddle("run", *PYTHON, self.folder / "libnvrtc.so.13", status=1)
        self.assertIn("cannot open shared object file", result.stderr)

    def test_check_knows_that_the_original_is_needed(self) -> None:
        library = self.folder / "libnvrtc.so.12.99"
        self.execute("cc", "-shared", "-xc", "/dev/null", f"-Wl,-soname,{library.name}", "-o", library)
        options = (f"-Wl,--no-as-needed,-rpath,{self.folder}", library, "-o", "linked")
        self.execute("cc", "-xc", "-", "-xnone", *options, stdin="int main(void) {}")
        self.heddle("check", "linked")
        library.unlink()
        self.heddle("run", "./linked", status=127)
        self.assertIn(library.name, self.heddle("check", "linked", status=1).stdout)

    def test_with_the_library_path_alone(self) -> None:
        path = f"{HEDDLES}:{CUDA_12}"
        self.assertEqual(self.execute(*PYTHON, "libnvrtc.so.12", LD_LIBRARY_PATH=path).stdout, "12.4 PTX\n")
        self.assertEqual(
            self.heddle("run", *PYTHON, "libnvrtc.so.12", LD_LIBRARY_PATH=path).stdout, "12.4 PTX\n"
        )
        with_runpath = self.link("--enable-new-dtags")
        self.assertIn("release 12.4", self.execute(with_runpath, LD_LIBRARY_PATH=str(HEDDLES)).stdout)

    def test_without_its_original_it_says_so(self) -> None:
        # No machine has an original that the loader would find for this copy.
        shim = (HEDDLES / "libnvrtc.so.13").read_bytes().replace(b"libnvrtc.so.{}", b"libnone_.so.{}")
        (self.folder / "shim.so").write_bytes(shim)
        result = self.execute(*PYTHON, "./shim.so", status=1)
        self.assertEqual(result.stderr.count("needs NVIDIA's library of that name"), 1)
        self.assertIn("LookupError: 11", result.stderr)
