"""How long a program waits for its kernels."""

import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from running import BUILD, CORES, HEDDLE, Word, on_heddle, peak_megabytes, run, section, table, toolkit

from . import modules

FIRST_USE = on_heddle("bench_first_use")
GPUS = ("gfx1100", "gfx942")


@contextmanager
def file_of(ptx: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "module.ptx")
        path.write_text(ptx)
        yield path


def ptxas_seconds(module: Path) -> float:
    return run(toolkit("ptxas"), "-arch=sm_86", module, "-o", module.with_suffix(".cubin")).cpu_seconds


def compile_command(module: Path, target: str) -> list[Word]:
    return [HEDDLE, "compile", module, "--target", target, "-o", module.with_suffix(".so")]


def start_up() -> str:
    command = (HEDDLE, "run", BUILD / "tests/programs/vector_add")
    cold = min(run(*command).seconds for _ in range(3))
    with tempfile.TemporaryDirectory() as cache:
        warm = statistics.median(run(*command, cache=cache).seconds for _ in range(21))
        _, peak = peak_megabytes(*command, cache=cache)
        llvm = "LLVM" in run(*command, cache=cache, LD_DEBUG="files").errors
    rows = [
        ["With an empty kernel cache", f"{1000 * cold:.0f} ms"],
        [
            "With a warm one",
            f"{1000 * warm:.1f} ms and {peak:.1f} MB; LLVM is {'LOADED' if llvm else 'not loaded'}",
        ],
    ]
    return section("Start-up", table(["A vector-add process", "Result"], rows))


def first_launch() -> str:
    text = modules.of_size(10_000_000)
    sizes = modules.kernel_sizes(text)
    largest = max(sizes, key=sizes.__getitem__)
    launch = ("launch", "copy0_sgemm")
    with file_of(modules.joined([modules.small_kernels()])) as small:
        base = 1024 * run(*FIRST_USE, small, *launch).numbers()[1]
    with file_of(text) as module, tempfile.TemporaryDirectory() as cache:
        ptxas = ptxas_seconds(module)
        runs = {
            "A matrix product's first launch": run(*FIRST_USE, module, *launch, cache=cache),
            "The same in a later process": run(*FIRST_USE, module, *launch, cache=cache),
            f"Loading the largest kernel, of {sizes[largest] / 1e3:.0f} kB": run(
                *FIRST_USE, module, "load", largest
            ),
        }

    def memory(process: float, worker: float) -> list[str]:
        # The worker's input is a file in memory, which counts for neither process.
        total = 1024 * (process + worker) + (len(text) if worker else 0)
        return [f"{total / 1e6:.0f} MB", f"{(total - (base if worker else 0)) / len(text):.1f}"]

    heads = ["Case", "CPU time", "Over `ptxas`'s", "Peak memory", "Less the worker's base, over the PTX"]
    rows = [
        [case, f"{result.cpu_seconds:.2f} s", f"{result.cpu_seconds / ptxas:.3f}", *memory(*result.numbers())]
        for case, result in runs.items()
    ]
    facts = (
        f"The module has {len(text) / 1e6:.1f} MB and {len(sizes)} kernels,"
        f" and `ptxas` takes {ptxas:.1f} s for it. The worker's base is {base / 1e6:.0f} MB.\n"
    )
    return section("First launch from a large module", facts, table(heads, rows))


def whole_module() -> str:
    def row(name: str, text: str) -> list[str]:
        with file_of(text) as module:
            ptxas = ptxas_seconds(module)
            ours = [run(*compile_command(module, gpu)).cpu_seconds for gpu in GPUS]
        label = f"{len(modules.kernel_sizes(text))} {name}, {len(text) / 1e6:.1f} MB"
        return [
            label,
            f"{ptxas:.2f} s",
            *(f"{seconds:.2f} s, {seconds / ptxas:.2f} times" for seconds in ours),
        ]

    rows = [
        row("small kernels", modules.joined([modules.small_kernels()] * 8)),
        row("kernels of CUB and Thrust", modules.large_kernels()),
    ]
    return section("A whole module for AMD, on one core", table(["Module", "`ptxas`", *GPUS], rows))


def growth() -> str:
    short, long, targets = 500, 5000, ("cpu", "gfx1100")

    def seconds(shape: str, instructions: int, target: str, rounds: int) -> float:
        with file_of(modules.long_kernel(shape, instructions)) as module:
            return min(run(*compile_command(module, target)).cpu_seconds for _ in range(rounds))

    def cells(shape: str, target: str) -> list[str]:
        fixed, less = (seconds(shape, instructions, target, 3) for instructions in (0, short))
        more = seconds(shape, long, target, 1)
        return [f"{less:.2f} s, {more:.2f} s", f"{(more - fixed) / (less - fixed):.1f}"]

    heads = ["Kernel of", *(head for target in targets for head in (target, "Growth"))]
    rows = [
        [shape, *(cell for target in targets for cell in cells(shape, target))] for shape in modules.STEPS
    ]
    return section(f"Compile time at {short:,} instructions and at {long:,}", table(heads, rows))


def parallel() -> str:
    text = modules.joined([modules.small_kernels()] * 2)
    with file_of(text) as module:
        ways: dict[str, tuple[list[Word], str]] = {
            "Threads that use different kernels": (
                [*FIRST_USE, module, "load", *modules.kernel_sizes(text)],
                "LAZY",
            ),
            "`CUDA_MODULE_LOADING=EAGER`": ([*FIRST_USE, module, "load"], "EAGER"),
            "`heddle precompile`": ([HEDDLE, "precompile", module], "LAZY"),
            "`heddle compile`": (compile_command(module, "cpu"), "LAZY"),
        }
        rows = []
        for way, (command, mode) in ways.items():
            one, many = (
                run(*command, cores=cores, CUDA_MODULE_LOADING=mode).seconds for cores in (1, len(CORES))
            )
            rows.append([way, f"{one:.2f} s", f"{many:.2f} s", f"{one / many:.2f}"])
    heads = [f"{len(modules.kernel_sizes(text))} kernels, by", "One core", f"{len(CORES)} cores", "Speed-up"]
    return section("Compiling in parallel", table(heads, rows))
