"""Reads the machine code that Heddle makes for AMD's GPUs. results_test.cpp runs such kernels."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

KERNEL = """
.version 8.0
.target sm_80
.address_size 64
.visible .entry probe(.param .u64 buffer) {{
    .reg .pred %p;
    .reg .b32 %r<8>, %thread;
    .reg .b64 %d<4>, %buffer, %own;
    ld.param.u64 %buffer, [buffer];
    mov.u32 %thread, %tid.x;
    mad.wide.u32 %own, %thread, 4, %buffer;
    ld.global.u32 %r0, [%own];
    {body}
    st.global.u32 [%own], %r0;
}}
"""

# The members of the shuffle could meet across rounds, if `guard` gave them different values of %r1.
GUARDED_SHUFFLE = """
    mov.u32 %r2, 0;
next:
    {guard}
    setp.ne.u32 %p, %r1, %r2;
    @%p bra skip;
    shfl.sync.down.b32 %r0, %r0, 1, 31, -1;
skip:
    add.u32 %r2, %r2, 1;
    setp.lt.u32 %p, %r2, 100;
    @%p bra next;
"""

GLOBAL_THREAD = "mov.u32 %r3, %ctaid.x; mov.u32 %r4, %ntid.x; mad.lo.s32 %r3, %r3, %r4, %thread;"


def entry_points(body: str, gpu: str = "gfx1100") -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        source, code = Path(folder, "probe.ptx"), Path(folder, "probe.so")
        source.write_text(KERNEL.format(body=body))
        subprocess.run([os.environ["HEDDLE"], "compile", source, "--target", gpu, "-o", code], check=True)
        return subprocess.check_output([os.environ["OBJDUMP"], "-d", code], text=True).split(">:\n")[1:]


def code_of(body: str, gpu: str = "gfx1100") -> str:
    (code,) = entry_points(body, gpu)
    return code


def forms_of(guard: str) -> list[str]:
    """The kernel has no barrier, but the fair form starts with one."""
    entries = entry_points(GUARDED_SHUFFLE.format(guard=guard))
    return ["fair" if "s_barrier" in code else "plain" for code in entries]


class Memory(unittest.TestCase):
    def test_a_small_array_stays_in_registers(self) -> None:
        body = """
            .local .align 16 .b8 array[16];
            mov.u64 %d0, array;
            st.local.v4.u32 [%d0], {1, 2, 3, %thread};
            mad.wide.u32 %d1, %r0, 4, %d0;
            st.local.u32 [%d1], 9;
            mad.wide.u32 %d1, %thread, 4, %d0;
            ld.local.u32 %r0, [%d1];"""
        for gpu in ("gfx1100", "gfx942"):
            self.assertNotIn("scratch_", code_of(body, gpu))

    def test_any_other_array_stays_out_of_shared_memory(self) -> None:
        body = """
            .local .align 4 .b8 array[16];
            mov.u64 %d0, array;
            mad.wide.u32 %d1, %r0, 1, %d0;
            st.local.u8 [%d1], %thread;
            mad.wide.u32 %d1, %thread, 4, %d0;
            ld.local.u32 %r0, [%d1];"""
        code = code_of(body)
        self.assertIn("scratch_", code)
        self.assertNotIn("ds_", code)

    def test_generic_accesses_find_their_window(self) -> None:
        code = code_of("""
            .shared .u32 left[64], right[64];
            cvta.shared.u64 %d0, left;
            cvta.shared.u64 %d1, right;
            setp.eq.u32 %p, %r0, 0;
            selp.u64 %d0, %d0, %d1, %p;
            mad.wide.u32 %d0, %thread, 4, %d0;
            ld.u32 %r0, [%d0];
            st.u32 [%own+4096], %r0;""")
        self.assertIn("ds_load_b32", code)
        self.assertNotIn("flat_", code)

    def test_a_flag_and_its_value_move_together(self) -> None:
        code = code_of("""
            ld.relaxed.gpu.v2.u64 {%d0, %d1}, [%own];
            st.volatile.v2.u64 [%own+64], {%d1, %buffer};
            cvt.u32.u64 %r0, %d0;""")
        self.assertIn("global_load_b128", code)
        self.assertIn("global_store_b128", code)

    def test_neighbouring_loads_in_a_loop_are_joined(self) -> None:
        loads = "".join(f"ld.shared.u32 %r2, [%r1+{4 * i}]; mad.lo.u32 %r0, %r0, %r2, 1;" for i in range(4))
        code = code_of(f"""
            .shared .u32 words[4096];
            mov.u32 %r1, words;
            mad.lo.u32 %r1, %thread, 16, %r1;
        next:
            {loads}
            st.shared.u32 [%r0], %r0;
            setp.ne.u32 %p, %r0, 0;
            @%p bra next;""")
        self.assertIn("ds_load_b128", code)


class Arithmetic(unittest.TestCase):
    def test_directed_rounding_is_the_hardwares(self) -> None:
        body = "fma.rm.f32 %r0, %r0, %thread, %r0;"
        self.assertIn("s_round_mode 0x2", code_of(body))
        self.assertNotIn("f64", code_of(body, "gfx942"))

    def test_saturation_is_a_modifier(self) -> None:
        self.assertRegex(code_of("add.sat.f32 %r0, %r0, %thread;"), r"v_add_f32.* clamp")

    def test_nothing_is_compared(self) -> None:
        for body in (
            "cvt.rzi.s32.f32 %r0, %r0;",
            "cvt.rni.u32.f32 %r0, %r0;",
            "add.ftz.f32 %r0, %r0, %thread; mul.f16x2 %r0, %r0, %r0;",
            "ex2.approx.ftz.f32 %r0, %r0; rcp.approx.ftz.f32 %r0, %r0; add.f32 %r0, %r0, %thread;",
            "lg2.approx.ftz.f32 %r0, %r0; rsqrt.approx.ftz.f32 %r0, %r0; sqrt.approx.ftz.f32 %r0, %r0;",
            "fma.rn.ftz.f32 %r0, %r0, %r0, %thread; div.approx.ftz.f32 %r0, %r0, %thread;",
        ):
            with self.subTest(body):
                self.assertNotIn("v_cmp", code_of(body))

    def test_pairs_of_halves_are_packed(self) -> None:
        body = "mul.f16x2 %r1, %r0, %r0; fma.rn.f16x2 %r0, %r0, %thread, %r1; add.f16x2 %r0, %r0, %thread;"
        for gpu in ("gfx1100", "gfx942"):
            operations = re.findall(r"v_\w+_f16", code_of(body, gpu))
            self.assertEqual(operations, ["v_pk_mul_f16", "v_pk_fma_f16", "v_pk_add_f16"])

    def test_divisions_share_the_reciprocal_of_their_divisor(self) -> None:
        code = code_of("""
            ld.global.u32 %r1, [%buffer];
            div.s32 %r0, %r0, %r1;
            rem.s32 %r0, %r0, %r1;""")
        self.assertEqual(code.count("v_rcp"), 1)


class Warps(unittest.TestCase):
    def test_constant_shuffles_need_no_address(self) -> None:
        for shuffle, on_rdna, on_cdna in (
            ("bfly.b32 %r0, %r0, 1, 31", "quad_perm:[1,0,3,2]", "quad_perm:[1,0,3,2]"),
            ("bfly.b32 %r0, %r0, 8, 31", "row_xmask:8", "row_ror:8"),
            ("bfly.b32 %r0, %r0, 16, 31", "v_permlanex16", "ds_swizzle"),
            ("idx.b32 %r0, %r0, 5, 31", "v_readlane", "ds_swizzle"),
            ("down.b32 %r0, %r0, 3, 0x101f", "row_shl:3", "row_shl:3"),
        ):
            with self.subTest(shuffle):
                self.assertIn(on_rdna, code_of(f"shfl.sync.{shuffle}, -1;"))
                self.assertIn(on_cdna, code_of(f"shfl.sync.{shuffle}, -1;", "gfx942"))

    def test_what_a_warp_agrees_on_keeps_it_plain(self) -> None:
        for guard in (
            "setp.eq.u32 %p, %r0, 0; vote.sync.ballot.b32 %r1, %p, -1;",
            "shfl.sync.idx.b32 %r1, %r0, 0, 31, -1;",
        ):
            with self.subTest(guard):
                self.assertEqual(forms_of(guard), ["plain"])

    def test_a_warps_number_keeps_aligned_blocks_plain(self) -> None:
        for guard in (
            "mov.u32 %r1, %tid.y;",
            "shr.u32 %r1, %thread, 5;",
            "setp.gt.u32 %p, %thread, 63; selp.u32 %r1, 1, 2, %p;",
            GLOBAL_THREAD + "shr.s32 %r4, %r3, 31; shr.u32 %r4, %r4, 27; add.s32 %r3, %r3, %r4;"
            "shr.s32 %r1, %r3, 5;",
        ):
            with self.subTest(guard):
                self.assertEqual(forms_of(guard), ["plain", "fair"])

    def test_what_parts_a_warp_makes_it_fair(self) -> None:
        for guard in (
            "shr.u32 %r1, %thread, 4;",
            "add.u32 %r1, %thread, 8; shr.u32 %r1, %r1, 5;",
            "setp.gt.u32 %p, %thread, 64; selp.u32 %r1, 1, 2, %p;",
            "shfl.sync.idx.b32 %r1, %r0, 0, 0x101f, -1;",
        ):
            with self.subTest(guard):
                self.assertEqual(forms_of(guard), ["fair"])


if __name__ == "__main__":
    unittest.main()
