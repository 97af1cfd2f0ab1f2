"""Counts what Heddle's code and Clang's execute on the simulated AMD GPUs, with checked results."""

import os
import re
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEDDLE = ROOT / "build/bin/heddle"
BUILT = ROOT / "build/bench/amd"


@dataclass(frozen=True)
class Gpu:
    """The vector registers of one SIMD, as they are handed out to waves."""

    name: str
    registers: int
    granule: int
    most_waves: int

    def waves(self, registers: int) -> int:
        return min(self.most_waves, self.registers // self.granule // -(-registers // self.granule))


GPUS = [Gpu("gfx1100", 1536, 24, 16), Gpu("gfx942", 512, 8, 8)]


@dataclass(frozen=True)
class Figures:
    instructions: int
    registers: int
    waves: int
    scratch: int


def run(*command: str | Path, **settings: str) -> str:
    result = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        words = " ".join(map(str, command))
        raise RuntimeError(f"{words} gave status {result.returncode}\n{result.stderr}")
    return result.stdout


def simulate(gpu: Gpu, *command: str | Path) -> dict[str, dict[str, int]]:
    """For each set of kernels, the instructions that each executed."""
    with tempfile.TemporaryDirectory() as folder:
        counts = Path(folder, "counts.tsv")
        settings = {"AMDSIM_COUNTS": str(counts), "HEDDLE_CACHE_DIR": folder, "HEDDLE_DEVICE": "hip"}
        kernels = run(ROOT / "scripts/simulate", gpu.name, *command, **settings)
        executed = dict(line.split("\t") for line in counts.read_text().splitlines())
    sets: dict[str, dict[str, int]] = {}
    for title, kernel in (line.split("\t") for line in kernels.splitlines()):
        sets.setdefault(title, {})[kernel] = int(executed[kernel])
    return sets


def figures(gpu: Gpu, code: Path, kernel: str, instructions: int) -> Figures:
    entries = run(BUILT / "llvm-readelf", "--notes", code).split("\n  - ")
    described = (dict(re.findall(r"^    \.(\w+): +(\S+)$", entry, re.MULTILINE)) for entry in entries)
    fields = next(fields for fields in described if fields.get("symbol") == f"{kernel}.kd")
    registers = int(fields["vgpr_count"])
    return Figures(instructions, registers, gpu.waves(registers), int(fields["private_segment_fixed_size"]))


def heddle_figures(gpu: Gpu, kernel: str, instructions: int) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        code = Path(folder, "code.so")
        run(HEDDLE, "compile", BUILT / f"{kernel}.fatbin", "--target", gpu.name, "-o", code)
        return figures(gpu, code, kernel, instructions)


def table(gpu: Gpu) -> str:
    native = simulate(gpu, BUILT / "bench_amd_native")
    heddle = simulate(gpu, HEDDLE, "run", BUILT / "bench_amd_heddle")
    rows = [
        [gpu.name, "Heddle's instructions", "Native", "Ratio", "Registers", "Waves", "Scratch"],
        ["---", *["--:"] * 6],
    ]
    for title, kernels in native.items():
        ratios = []
        for kernel, instructions in kernels.items():
            ours = heddle_figures(gpu, kernel, heddle[title][kernel])
            theirs = figures(gpu, BUILT / f"{kernel}.{gpu.name}.so", kernel, instructions)
            ratios.append(ours.instructions / theirs.instructions)
            rows.append(
                [
                    f"`{kernel}`",
                    f"{ours.instructions:,}",
                    f"{theirs.instructions:,}",
                    f"{ratios[-1]:.2f}",
                    f"{ours.registers} / {theirs.registers}",
                    f"{ours.waves} / {theirs.waves}",
                    f"{ours.scratch} / {theirs.scratch}",
                ]
            )
        mean = statistics.geometric_mean(ratios)
        rows.append([f"**{title}**, geometric mean", "", "", f"**{mean:.2f}**", "", "", ""])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def report() -> str:
    """A Markdown table for each GPU. Raises RuntimeError if a kernel fails or gives a wrong result."""
    legend = (
        "These are counts on the simulator, not times. Pairs give Heddle's figure, then the native one.\n"
    )
    return "\n".join([legend, *map(table, GPUS)])
