"""Measures Heddle beside its peers. With no NAME it runs everything, and also writes the tables and a chart
to build/bench/. `scripts/bench sparse` measures cuSPARSE."""

import argparse
from collections.abc import Callable
from functools import partial

import chart
import overheads
import speed
from amd import counts
from running import BUILD, CORES

NAMES = [*speed.MEASUREMENTS, "amd", *overheads.MEASUREMENTS]


def parse_options() -> tuple[argparse.Namespace, list[str]]:
    """Also gives the kernels to time."""
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__, allow_abbrev=False)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"a kernel, or one of {', '.join(NAMES)}")
    parser.add_argument("--heddle-only", action="store_true", help="neither install nor run the peers")
    parser.add_argument("--threads", type=int, default=1, help="cores for each runtime (default: 1)")
    parser.add_argument("--rounds", type=int, default=5, help="the best one counts (default: 5)")
    options = parser.parse_args()
    if not 1 <= options.threads <= len(CORES) or options.rounds < 1:
        parser.error(f"--threads must be from 1 to {len(CORES)}, and --rounds at least 1")
    kernels = speed.kernel_names()
    if unknown := [name for name in options.names if name not in kernels + NAMES]:
        parser.error(f"there is no {unknown[0]}; choose from {', '.join(kernels + NAMES)}")
    return options, [kernel for kernel in kernels if kernel in options.names] or kernels


def main() -> None:
    options, kernels = parse_options()
    timer = speed.Speed(kernels, options.threads, options.rounds, with_peers=not options.heddle_only)
    measurements: dict[str, Callable[[], str]] = {
        **{name: partial(measure, timer) for name, measure in speed.MEASUREMENTS.items()},
        "amd": counts.report,
        **overheads.MEASUREMENTS,
    }
    chosen = set(options.names) or {name for name in NAMES if timer.with_peers or name != "amd"}
    if chosen - set(NAMES) and not chosen & {"avx2", "check-memory"}:
        chosen.add("kernels")

    sections = []
    for name in filter(chosen.__contains__, NAMES):
        sections.append(measurements[name]())
        print(sections[-1], flush=True)
    if options.names:
        return
    (BUILD / "bench/report.md").write_text("\n".join(sections))
    if timer.race and timer.with_peers:
        gains = {name: timer.race.ratios("PoCL", name) for name in ("Heddle", "Intel")}
        (BUILD / "bench/speed.svg").write_text(chart.draw("Speed, as a multiple of PoCL's", gains))
    print(f"The results are in {BUILD / 'bench'}.")


if __name__ == "__main__":
    main()
