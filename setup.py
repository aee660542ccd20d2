"""Builds the one extension module. Everything else is in pyproject.toml."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

COMPILE_FLAGS = [
    "-std=c11",
    # These flags override CFLAGS, so a request for a quick, debuggable build is passed on.
    "-O0" if "-O0" in os.environ.get("CFLAGS", "").split() else "-O3",
    "-pthread",
    "-fvisibility=hidden",
    # Fused multiply-adds would make results depend on the processor.
    "-ffp-contract=off",
    # These two let loops vectorise, and change no result.
    "-fno-math-errno",
    "-fno-trapping-math",
    # Python's own flags may include -fwrapv, which keeps index arithmetic from vectorising.
    "-fno-wrapv",
]


def files(folder: str, *patterns: str) -> list[str]:
    return sorted(str(path) for pattern in patterns for path in Path(folder).rglob(pattern))


class ParallelBuild(build_ext):
    """Compiles the extension's files side by side, which setuptools does not."""

    def build_extension(self, ext: Extension) -> None:
        compile_serially = self.compiler.compile

        def compile_in_parallel(sources: list[str], **options: object) -> list[str]:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                built = pool.map(lambda source: compile_serially([source], **options), sources)
                return [objects[0] for objects in built]

        self.compiler.compile = compile_in_parallel
        super().build_extension(ext)


native = Extension(
    "boostcore._core._native",
    sources=["boostcore/_core/_native.pyx", *files("csrc", "*.c")],
    depends=files("csrc", "*.h", "*.inc"),
    include_dirs=["csrc"],
    libraries=["m"],
    extra_compile_args=COMPILE_FLAGS,
    extra_link_args=["-pthread"],
)

setup(
    ext_modules=cythonize([native], build_dir="build", language_level=3),
    cmdclass={"build_ext": ParallelBuild},
)
