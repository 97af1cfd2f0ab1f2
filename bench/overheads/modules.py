"""Makes the PTX whose compiling is timed."""

import functools
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from running import BUILD, ROOT, run, toolkit

HEADER = ".version 9.0\n.target sm_75\n.address_size 64\n"
# What a module declares at its top level. A parameter's name starts with its function's.
NAME = re.compile(
    r"^(?:\.\w+ )?\.(?:entry|func\s+(?:\([^)]*\))?|(?:global|const|shared)(?: \.\w+| \d+)+)\s*([\w$]+)",
    re.MULTILINE,
)


@functools.cache
def small_kernels() -> str:
    """Those of bench/kernels."""
    sources = sorted((ROOT / "bench/kernels").glob("*.cu"))
    with tempfile.TemporaryDirectory() as folder:
        both = Path(folder, "kernels.cu"), Path(folder, "kernels.ptx")
        both[0].write_text(
            "".join(f'namespace in_{each.stem} {{\n#include "{each}"\n}}\n' for each in sources)
        )
        run(toolkit("nvcc"), "-ptx", both[0], "-o", both[1])
        return both[1].read_text()


def large_kernels() -> str:
    """What a test program's sorts, scans, reductions and selections need from CUB and Thrust."""
    return (BUILD / "tests/programs/cub_and_thrust.parts/cub_and_thrust.ptx").read_text()


def joined(modules: Iterable[str]) -> str:
    """One module, in which each name of the Nth starts with `copyN_`."""
    parts = [HEADER]
    for number, text in enumerate(modules):
        names = "|".join(map(re.escape, set(NAME.findall(text))))
        body = text.partition(".address_size 64\n")[2]
        parts.append(re.sub(rf"(?<![\w$.%])(?=(?:{names})(?:_param_\d+)?(?![\w$]))", f"copy{number}_", body))
    return "".join(parts)


def of_size(size: int) -> str:
    """Copies of the small kernels and the large, in turn."""
    pair = [small_kernels(), large_kernels()]
    return joined(pair * -(-size // sum(map(len, pair))))


def kernel_sizes(module: str) -> dict[str, int]:
    return {re.split(r"\W", part)[0]: len(part) for part in module.split(".entry ")[1:]}


# One step of a long kernel. It adds to %sum, through registers and labels that end in the step's number.
STEPS = {
    "arithmetic": """
        ld.global.f32 %a{n}, [%own+{offset}];
        fma.rn.f32 %b{n}, %a{n}, %sum, %a{n};
        max.f32 %b{n}, %b{n}, %sum;
        fma.rn.f32 %sum, %b{n}, 0f3f000000, %sum;
        st.global.f32 [%own+{offset}], %b{n};""",
    "branches": """
        ld.global.f32 %a{n}, [%own+{offset}];
        setp.gt.f32 %p{n}, %a{n}, %sum;
        @%p{n} bra skip{n};
        fma.rn.f32 %sum, %a{n}, %a{n}, %sum;
        st.global.f32 [%own+{offset}], %sum;
    skip{n}:""",
    "loops": """
        mov.f32 %a{n}, %sum;
    again{n}:
        fma.rn.f32 %a{n}, %a{n}, %a{n}, 0f3f800000;
        setp.lt.f32 %p{n}, %a{n}, 0f47000000;
        @%p{n} bra again{n};
        fma.rn.f32 %sum, %a{n}, 0f30000000, %sum;""",
    "barriers": """
        st.shared.f32 [%slot], %sum;
        bar.sync 0;
        ld.shared.f32 %a{n}, [%slot+4];
        fma.rn.f32 %sum, %a{n}, 0f3f000000, %sum;
        bar.sync 0;""",
}
STEP_INSTRUCTIONS = 5


def long_kernel(shape: str, instructions: int) -> str:
    count = instructions // STEP_INSTRUCTIONS
    steps = "".join(STEPS[shape].format(n=n, offset=4096 * n) for n in range(count))
    return f"""{HEADER}
    .visible .entry long_kernel(.param .u64 data) {{
        .shared .f32 slots[1025];
        .reg .f32 %sum, %a<{count + 1}>, %b<{count + 1}>;
        .reg .pred %p<{count + 1}>;
        .reg .u32 %thread, %slot;
        .reg .u64 %own;
        mov.u32 %thread, %tid.x;
        mov.u32 %slot, slots;
        mad.lo.u32 %slot, %thread, 4, %slot;
        ld.param.u64 %own, [data];
        mad.wide.u32 %own, %thread, 4, %own;
        ld.global.f32 %sum, [%own];{steps}
        st.global.f32 [%own], %sum;
        ret;
    }}"""
