"""Describes the extension to cffi. Runs when the package is built, never on a unit."""

from pathlib import Path

from cffi import FFI

SOURCES = Path("edge/native/c")  # setuptools wants paths relative to the project
FLAGS = (SOURCES / "compile_flags.txt").read_text().split()

builder = FFI()
builder.cdef((SOURCES / "kernels.h").read_text())
builder.set_source(
    "edge.native._kernels",
    '#include <stdint.h>\n#include "kernels.h"',
    sources=sorted(map(str, SOURCES.glob("*.c"))),
    depends=sorted(map(str, SOURCES.iterdir())),
    include_dirs=[str(SOURCES)],
    libraries=["m"],
    extra_compile_args=FLAGS,
)
