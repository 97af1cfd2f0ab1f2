"""What Heddle costs apart from running kernels. docs/overheads.md has the method."""

from collections.abc import Callable

from . import calls, compiling

MEASUREMENTS: dict[str, Callable[[], str]] = {
    "start-up": compiling.start_up,
    "first-launch": compiling.first_launch,
    "whole-module": compiling.whole_module,
    "growth": compiling.growth,
    "parallel": compiling.parallel,
    "round-trip": calls.round_trip,
    "copies": calls.copies,
    "idle": calls.idle,
    "allocations": calls.allocations,
    "graphs": calls.graphs,
    "runtime": calls.runtime,
    "tracing": calls.tracing,
}
