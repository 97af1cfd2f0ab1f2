"""Runs and times processes, and writes tables."""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
HEDDLE = BUILD / "bin/heddle"
PROGRAMS = BUILD / "bench/overheads"
# Read on import, before a caller confines itself to fewer.
CORES = sorted(os.sched_getaffinity(0))

Word = str | Path


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float  # of the process and its children
    output: str
    errors: str

    def numbers(self) -> list[float]:
        return [float(word) for word in self.output.split()]


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command: Word, cores: int = 1, cache: Word = "", **settings: str) -> Run:
    """On the CPU device and that many cores. Unless a cache is given, it starts with an empty one."""
    own_cores = os.sched_getaffinity(0)
    with tempfile.TemporaryDirectory() as empty:
        ours = {"HEDDLE_DEVICE": "cpu", "HEDDLE_CPU_THREADS": "", "HEDDLE_CACHE_DIR": str(cache or empty)}
        environment = os.environ | ours | settings
        os.sched_setaffinity(0, CORES[-cores:])
        start, used = time.perf_counter(), children_cpu_seconds()
        result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        seconds, cpu_seconds = time.perf_counter() - start, children_cpu_seconds() - used
        os.sched_setaffinity(0, own_cores)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))[:300]} gave status {result.returncode}\n{result.stderr}")
    return Run(seconds, cpu_seconds, result.stdout, result.stderr)


def on_heddle(program: str) -> list[Word]:
    return [HEDDLE, "run", PROGRAMS / program]


def peak_megabytes(*command: Word, cache: Word = "") -> tuple[Run, float]:
    """Measured from a small parent, because a child's peak includes what it inherits."""
    result = run("time", "--format=%M", *command, cache=cache)
    return result, int(result.errors.split()[-1]) * 1024 / 1e6


def toolkit(program: str) -> Path:
    """One of the programs beside the nvcc that the build uses."""
    (nvcc,) = re.findall(r"^HEDDLE_NVCC:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    return Path(nvcc).resolve().with_name(program)


def section(title: str, *parts: str) -> str:
    return "\n".join([f"### {title}\n", *parts])


def table(heads: list[str], rows: Iterable[list[str]]) -> str:
    lines = ["| " + " | ".join(cells) + " |\n" for cells in (heads, *rows)]
    return "".join([lines[0], "|---|" + "--:|" * (len(heads) - 1) + "\n", *lines[1:]])
