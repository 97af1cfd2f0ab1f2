"""Times kernels on Heddle's CPU device beside PoCL and Intel's OpenCL runtime, with checked results."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from statistics import geometric_mean

from running import BUILD, CORES, HEDDLE, ROOT, Word, run, section, table

FIRST_SIX = ["saxpy", "sgemm", "reduce", "stencil", "mandelbrot", "nbody"]
COMPUTE_BOUND = ["sgemm", "mandelbrot", "nbody", "bitonic", "black_scholes", "hash"]


@dataclass(frozen=True, order=True)
class Timing:
    milliseconds: float
    variant: str


@dataclass(frozen=True)
class Runtime:
    name: str
    runner: list[Word]
    threads: int
    settings: dict[str, str] = field(default_factory=dict)

    def ask(self, *words: str, cache: str = "") -> list[str]:
        return run(*self.runner, *words, cores=self.threads, cache=cache, **self.settings).output.splitlines()

    def measure(self, kernel: str, best: Timing | None, cache: str) -> Timing:
        """Tries every variant at first. Later rounds try to beat the winner's time."""
        lines = self.ask(kernel, *([best.variant] if best else []), cache=cache)
        timings = [Timing(float(took), name) for took, name in (line.split("\t") for line in lines)]
        return min([*timings, best] if best else timings)

    def given(self, **settings: str) -> "Runtime":
        return replace(self, settings=self.settings | settings)


def heddle(threads: int, *options: str, name: str = "Heddle") -> Runtime:
    return Runtime(name, [HEDDLE, "run", *options, BUILD / "bench/bench_cuda"], threads)


def opencl(name: str, folder: str, threads: int) -> Runtime:
    home = ROOT / ".deps" / folder
    paths = {"OCL_ICD_VENDORS": str(home / "etc/OpenCL/vendors"), "LD_LIBRARY_PATH": str(home / "lib")}
    return Runtime(name, [BUILD / "bench/bench_opencl"], threads, paths)


def pocl(threads: int) -> Runtime:
    cache = str(BUILD / "bench/pocl")
    return opencl("PoCL", "pocl", threads).given(POCL_CPU_MAX_CU_COUNT=str(threads), POCL_CACHE_DIR=cache)


def intel(threads: int) -> Runtime:
    return opencl("Intel", "intel-opencl", threads).given(DPCPP_CPU_NUM_CUS=str(threads))


def kernel_names() -> list[str]:
    return heddle(1).ask()[1:]


class Race:
    """Each runtime's best time for each kernel. They take turns, so that a noisy spell falls on all."""

    def __init__(self, runtimes: list[Runtime], kernels: list[str], rounds: int) -> None:
        self.runtimes = runtimes
        self.best: dict[str, dict[str, Timing]] = {kernel: {} for kernel in kernels}
        with tempfile.TemporaryDirectory() as cache:
            for _ in range(rounds):
                for kernel, timings in self.best.items():
                    for runtime in runtimes:
                        timings[runtime.name] = runtime.measure(kernel, timings.get(runtime.name), cache)

    def ratios(self, above: str, below: str) -> dict[str, float]:
        return {
            kernel: row[above].milliseconds / row[below].milliseconds for kernel, row in self.best.items()
        }

    def table(self, *pairs: tuple[str, str]) -> str:
        """Milliseconds for a launch, and the ratio of each pair's."""
        names = [runtime.name for runtime in self.runtimes]
        columns = [self.ratios(*pair) for pair in pairs]
        rows = [
            [f"`{kernel}`"]
            + [f"{timings[name].milliseconds:.3g}" for name in names]
            + [f"{column[kernel]:.2f}" for column in columns]
            for kernel, timings in self.best.items()
        ]
        groups = {"Geometric mean": list(self.best)}
        if set(self.best) > set(FIRST_SIX):
            groups["Of the first six"] = FIRST_SIX
        for label, kernels in groups.items() if pairs else []:
            means = [geometric_mean(column[kernel] for kernel in kernels) for column in columns]
            rows.append([label] + [""] * len(names) + [f"**{mean:.2f}**" for mean in means])
        return table(["Kernel", *names, *map(" / ".join, pairs)], rows)


@dataclass
class Speed:
    """Each method gives a heading and Markdown tables."""

    kernels: list[str]
    threads: int
    rounds: int
    with_peers: bool
    race: Race | None = None

    def beside_peers(self) -> str:
        peers = [pocl(self.threads), intel(self.threads)] if self.with_peers else []
        self.race = race = Race([heddle(self.threads), *peers], self.kernels, self.rounds)
        setting = "".join(f"- {runtime.name}: {runtime.ask()[0]}\n" for runtime in race.runtimes)
        setting += f"- {self.threads} of {len(CORES)} cores, best of {self.rounds} rounds, in milliseconds\n"
        if not peers:
            return section("Kernels", setting, race.table())
        winners = (
            [f"`{kernel}`", *(row[peer.name].variant for peer in peers)] for kernel, row in race.best.items()
        )
        return section(
            "Kernels",
            setting,
            race.table(("PoCL", "Heddle"), ("PoCL", "Intel"), ("Intel", "Heddle")),
            table(["Fastest variant", *(peer.name for peer in peers)], winners),
        )

    def avx2(self) -> str:
        ours = heddle(self.threads).given(HEDDLE_CPU_LEVEL="x86-64-v3")
        peers = [intel(self.threads).given(CL_CONFIG_CPU_TARGET_ARCH="core-avx2")] if self.with_peers else []
        race = Race([ours, *peers], self.kernels, self.rounds)
        return section("AVX2 only", race.table(*((peer.name, ours.name) for peer in peers)))

    def cores(self) -> str:
        if len(CORES) < 2:
            return section("Two cores", "This machine has one.\n")
        race = Race([heddle(1, name="One core"), heddle(2, name="Two")], COMPUTE_BOUND, self.rounds)
        return section("Two cores", race.table(("One core", "Two")))

    def sort(self) -> str:
        thrust, standard = run(HEDDLE, "run", BUILD / "bench/bench_sort").numbers()
        row = ["10 million 32-bit keys", f"{thrust:.0f} ms", f"{standard:.0f} ms", f"{standard / thrust:.2f}"]
        return section(
            "Sorting on one core", table(["", "Thrust", "`std::sort`", "`std::sort` / Thrust"], [row])
        )

    def check_memory(self) -> str:
        runtimes = [
            heddle(self.threads, name="Plain"),
            heddle(self.threads, "--check-memory", name="Checked"),
        ]
        return section(
            "Checking memory", Race(runtimes, self.kernels, self.rounds).table(("Checked", "Plain"))
        )


MEASUREMENTS: dict[str, Callable[[Speed], str]] = {
    "kernels": Speed.beside_peers,
    "avx2": Speed.avx2,
    "cores": Speed.cores,
    "sort": Speed.sort,
    "check-memory": Speed.check_memory,
}
