"""What the libraries' calls cost on the CPU device."""

import math

from running import BUILD, CORES, HEDDLE, PROGRAMS, ROOT, on_heddle, peak_megabytes, run, section, table

ROUNDS = 5
CORE_COUNTS = sorted({1, len(CORES)})


def round_trip() -> str:
    pocl = ROOT / ".deps/pocl"

    def theirs(cores: int) -> float:
        if not pocl.exists():
            return math.nan
        return run(
            PROGRAMS / "bench_round_trip_opencl",
            cores=cores,
            OCL_ICD_VENDORS=str(pocl / "etc/OpenCL/vendors"),
            LD_LIBRARY_PATH=str(pocl / "lib"),
            POCL_CPU_MAX_CU_COUNT=str(cores),
            POCL_CACHE_DIR=str(BUILD / "bench/pocl"),
        ).numbers()[0]

    def row(cores: int) -> list[str]:
        times = [
            (run(*on_heddle("bench_round_trip"), cores=cores).numbers()[0], theirs(cores)) for _ in range(3)
        ]
        heddle, peer = map(min, zip(*times, strict=True))
        beside = (
            ["not installed", ""] if math.isnan(peer) else [f"{peer / 1000:.2f} µs", f"{heddle / peer:.2f}"]
        )
        return [str(cores), f"{heddle / 1000:.2f} µs", *beside]

    heads = ["Cores", "Heddle", "PoCL", "Heddle / PoCL"]
    return section("An empty launch and synchronise", table(heads, map(row, CORE_COUNTS)))


def copies() -> str:
    def row(cores: int, mebibytes: int) -> list[str]:
        times = run(*on_heddle("bench_copies"), str(mebibytes), cores=cores).numbers()
        ratios = [f"{plain / ours:.2f}" for plain, ours in zip(times[::2], times[1::2], strict=True)]
        return [f"{mebibytes} MiB", str(cores), f"{(mebibytes << 20) / times[0]:.1f} GB/s", *ratios]

    heads = ["Size", "Cores", "`memcpy`", "To the device", "Within it", "From it"]
    rows = [row(cores, size) for cores in CORE_COUNTS for size in (4, 32, 256)]
    return section("Speed of copies, over that of `memcpy`", table(heads, rows))


def idle() -> str:
    (nanoseconds,) = run(*on_heddle("bench_idle"), cores=len(CORES)).numbers()
    rows = [["CPU time of Heddle's threads in two seconds", f"{nanoseconds / 1e6:.2f} ms"]]
    return section("An idle process", table(["Measure", "Result"], rows))


def allocations() -> str:
    return section("Allocations", run(*on_heddle("bench_allocations")).output)


def graphs() -> str:
    return section("Graphs", run(*on_heddle("bench_graphs")).output)


def runtime() -> str:
    program = PROGRAMS / "bench_launch"
    times = [
        [run(HEDDLE, "run", *keep, program).numbers()[0] for keep in ([], ["--keep", "cudart"])]
        for _ in range(ROUNDS)
    ]
    ours, theirs = map(min, zip(*times, strict=True))
    heads = ["Measure", "Our `libcudart`", "NVIDIA's, on our driver", "Ratio"]
    rows = [["A launch", f"{ours:.0f} ns", f"{theirs:.0f} ns", f"{ours / theirs:.2f}"]]
    return section("The runtime library", table(heads, rows))


def tracing() -> str:
    program = PROGRAMS / "bench_ranges"
    pair, empty = run(HEDDLE, "run", program).numbers()
    rows = [["A push and a pop, with no trace", f"{pair:.1f} ns, {pair / empty:.2f} of two empty calls"]]
    for events in (1_000_000, 10_000_000):
        traced, peak = peak_megabytes(HEDDLE, "run", "--trace", "/dev/null", program, str(events))
        rows.append(
            [f"Each of {events:,} traced events", f"{traced.numbers()[0]:.0f} ns; {peak:.1f} MB at the peak"]
        )
    return section("Tracing", table(["Measure", "Result"], rows))
