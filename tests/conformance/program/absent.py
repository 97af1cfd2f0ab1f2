"""Writes a library that the loader searches after libcuda, with a stand-in for each driver function.

A libcuda that lacks some then fails the tests that call them, instead of keeping all from starting.
"""

import re
import subprocess
import sys
from pathlib import Path

PROLOGUE = """#include <stdio.h>
#include <stdlib.h>

static void absent(const char* name) {
    fflush(stdout);
    fprintf(stderr, "this libcuda lacks %s\\n", name);
    _Exit(EXIT_FAILURE);
}

"""

if __name__ == "__main__":
    libcuda, output = sys.argv[1:]
    symbols = subprocess.check_output(["nm", "--dynamic", "--defined-only", libcuda], text=True)
    stand_ins = (f"void {name}(void) {{ absent(__func__); }}\n" for name in re.findall(r" T (\w+)", symbols))
    Path(output).write_text(PROLOGUE + "".join(stand_ins))
