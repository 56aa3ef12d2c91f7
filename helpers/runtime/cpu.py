"""The CPU back end: build the same source with the host's C++ compiler, and run it here."""

import _ctypes
import ctypes
import re
import shutil
import tempfile
import weakref
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from helpers.compiler import names
from helpers.compiler.build import Build, KernelCode, Variable, tidy_log
from helpers.compiler.source import without_comments
from helpers.compiler.toolkit import build_once, cuda_include_dirs, host_compiler, run_compiler
from helpers.errors import ArgumentValueError, CompileError, DeviceError, NeedsGpuError
from helpers.paths import cache_dir
from helpers.runtime.arguments import address_of
from helpers.runtime.module import Dim3, Launch

_HEADER = Path(__file__).with_name("cuda_on_cpu.h")
_FLAGS = ("-std=c++17", "-O2", "-w", "-shared", "-fPIC", "-fvisibility=hidden")
_FLAGS_AS_ON_A_GPU = (
    "-fwrapv",
    "-fno-finite-loops",
    "-fno-strict-aliasing",
    "-fno-delete-null-pointer-checks",
)
# Host code in the file is compiled, and then dropped because nothing refers to it.
_FLAGS_DROP_HOST_CODE = ("-ffunction-sections", "-Wl,--gc-sections", "-Wl,-z,defs")
# Loading would run the host's global constructors. A device variable cannot have one.
_DROP_CONSTRUCTORS = "SECTIONS { /DISCARD/ : { *(.init_array .init_array.*) } } INSERT AFTER .text;"
_SHARED_BYTES = 48 * 1024
_WAITS_FOR_OTHERS = re.compile(r"\b(bar|barrier|shfl|vote|redux)\.")
_REFUSED = {
    "cooperative groups": r"#\s*include\s*<cooperative_groups",
    "textures": r"\b(tex[123]D\w*|cudaTextureObject_t)\b",
    "inline PTX (asm)": r"\b(__)?asm(__)?\b\s*(volatile)?\s*\(",
    "graph conditions": r"\bcudaGraphSetConditional\b",
}
_FAILURES = {
    1: "used an illegal address. On a GPU this would also lose the CUDA context, and you would "
    "have to restart the notebook's kernel. If this notebook acts strangely now, restart it "
    "(Kernel > Restart Kernel).",
    2: "divided an integer by zero.",
    3: "cannot go on: its threads wait at different barriers or warp operations.",
    4: "failed an assert or called __trap.",
}


class CpuBackend:
    array_type: type = np.ndarray

    def __init__(self, compiled: Build) -> None:
        self._build = compiled

    @cached_property
    def _library(self) -> ctypes.CDLL:
        """Built on first use, so that a file which only a GPU can run may still be inspected."""
        with tempfile.NamedTemporaryFile(dir=cache_dir(), suffix=".so") as copy:
            shutil.copyfile(_build_library(self._build), copy.name)  # for variables of its own
            library = ctypes.CDLL(copy.name)
        weakref.finalize(self, _ctypes.dlclose, library._handle).atexit = False
        return library

    def launcher(self, code: KernelCode) -> Launch:
        index = [k.symbol for k in self._build.kernels].index(code.symbol)
        entry = self._library[f"launch_{index}"]
        # One function's barrier is enough to make its callers' threads take turns.
        called = [
            listing
            for symbol, listing in self._build.ptx_listings.items()
            if symbol == code.symbol or all(symbol != k.symbol for k in self._build.kernels)
        ]
        take_turns = any(_WAITS_FOR_OTHERS.search(str(listing)) for listing in called)

        def launch(
            grid: Dim3, block: Dim3, values: list[Any], shared: int, stream: Any, cooperative: bool
        ) -> None:
            if cooperative or stream is not None:
                raise NeedsGpuError("The CPU back end has no streams and no cooperative launch.")
            if shared > (most := _SHARED_BYTES - code.shared_bytes):
                raise ArgumentValueError(
                    f"{code.name}: shared_mem is {shared:,} bytes, and this kernel may have "
                    f"{most:,}."
                )
            held = [
                np.array(address_of(v) if p.type.is_pointer and isinstance(v, np.ndarray) else v)
                for p, v in zip(code.parameters, values, strict=True)
            ]
            pointers = (ctypes.c_void_p * len(held))(*(value.ctypes.data for value in held))
            if status := entry((ctypes.c_uint * 6)(*grid, *block), pointers, take_turns):
                raise DeviceError(f"The kernel {code.name} {_FAILURES[status]}")

        return launch

    def handle(self, code: KernelCode) -> int:
        raise NeedsGpuError("A kernel on the CPU has no driver handle.")

    def address(self, variable: Variable) -> int:
        if variable.name != variable.source_name:
            return self._address_in_function(variable)
        index = [v.name for v in self._build.variables].index(variable.name)
        return ctypes.c_void_p.in_dll(self._library, f"variable_{index}").value or 0

    def _address_in_function(self, variable: Variable) -> int:
        """C++ cannot name a function's static variable from outside. The symbol table does."""
        with _build_library(self._build).open("rb") as file:
            elf = ELFFile(file)
            table: Any = elf.get_section_by_name(".symtab")
            for found in table.get_symbol_by_name(variable.symbol) or ():
                if elf.get_section(found["st_shndx"])["sh_flags"] & SH_FLAGS.SHF_WRITE:
                    distance = (
                        found["st_value"] - table.get_symbol_by_name("launch_0")[0]["st_value"]
                    )
                    return int(
                        ctypes.cast(self._library["launch_0"], ctypes.c_void_p).value + distance
                    )
        raise NeedsGpuError(f"The CPU back end cannot reach {variable.name} in its function.")

    def read(self, variable: Variable, into: np.ndarray[Any, Any]) -> None:
        ctypes.memmove(into.ctypes.data, self.address(variable), into.nbytes)

    def write(self, variable: Variable, values: np.ndarray[Any, Any]) -> None:
        if variable.type.name.startswith("const ") and not variable.type.is_pointer:
            raise NeedsGpuError(f"The CPU back end cannot write to the const {variable.name}.")
        ctypes.memmove(self.address(variable), values.ctypes.data, values.nbytes)


def _without_host_only_code(text: str) -> str:
    """Blank each <<<...>>> and the body of `main`, which only nvcc can be sure to compile."""
    bare = without_comments(text, keep_strings=False)
    spans = [launch.span() for launch in re.finditer(r"<<<[^;]*?>>>", bare)]
    if main := re.search(r"\bint\s+main\s*\([^)]*\)\s*\{", bare):
        depths = accumulate((c == "{") - (c == "}") for c in bare[main.end() :])
        length = next((index for index, depth in enumerate(depths) if depth < 0), 0)
        spans.append((main.end(), main.end() + length))
    for start, end in spans:
        text = text[:start] + re.sub(r".", " ", text[start:end]) + text[end:]
    return text


def _names_that_libc_has(compiled: Build) -> list[str]:
    """NVRTC has no C library, so a file may define its own `index` or `uint64_t`."""
    if compiled.compiler == "nvcc":
        return []
    libraries = [ctypes.CDLL("libc.so.6"), ctypes.CDLL("libm.so.6")]
    variables = [v.name for v in compiled.variables if any(hasattr(c, v.name) for c in libraries)]
    return variables + re.findall(r"\btypedef\b[\w\s]*\b(u?int64_t)\s*;", compiled.code)


def _program(compiled: Build) -> str:
    """The learner's source, then one entry point for each kernel and each variable."""
    lines = [
        f'#include "{_HEADER.name}"',
        f"#define __CUDA_ARCH__ {compiled.arch.removeprefix('sm_')}0",
        *(f"#define {name} {name}_in_source" for name in _names_that_libc_has(compiled)),
        '#line 1 "source"',
        _without_host_only_code(compiled.source.text),
    ]
    for index, kernel in enumerate(compiled.kernels):
        name, parameters = names.split(kernel.symbol)
        cast = f"static_cast<void (*){parameters}>" if parameters else ""
        lines.append(f"CPU_KERNEL(launch_{index}, {cast}(&::{name}))")
    for index, variable in enumerate(compiled.variables):
        if variable.name == variable.source_name:
            lines.append(f"CPU_VARIABLE(variable_{index}, ::{variable.name})")
    # Every `extern __shared__` array is a name for the same bytes.
    dynamic = re.findall(r"^\.extern \.shared .*?([\w$]+)\[\];", compiled.output.ptx, re.MULTILINE)
    if dynamic:
        labels = "".join(f"{symbol}:\\n" for symbol in dynamic)
        lines.append(f'CPU_DYNAMIC_SHARED("{labels}", "{_SHARED_BYTES}")')
    return "\n".join(lines)


def _build_library(compiled: Build) -> Path:
    name = compiled.source.name
    code = "\n".join(without_comments(source.text) for source in compiled.sources)
    for feature, pattern in _REFUSED.items():
        if re.search(pattern, code):
            raise NeedsGpuError(f"{name} uses {feature}, which the CPU back end cannot run.")
    program = _program(compiled)
    command: list[str | Path] = [host_compiler(), *_FLAGS, *_FLAGS_AS_ON_A_GPU, *compiled.options]
    command += [*_FLAGS_DROP_HOST_CODE, f"-I{_HEADER.parent}"]
    command += [f"-iquote{compiled.source.path.parent}"]
    if compiled.compiler == "nvcc" or re.search(r"#\s*include\s*[<\"](cu|vector_|device_)", code):
        command += ["-DCPU_WITH_CUDA_HEADERS", *(f"-I{folder}" for folder in cuda_include_dirs())]
        command += ["-DCPU_WITH_HALF"] if "cuda_fp16.h" in code else []
    else:
        command += [f"-I{compiled.source.path.parent}"]

    def make(folder: Path) -> None:
        file = folder / "program.cpp"
        file.write_text(program, encoding="utf-8")
        (folder / "link.ld").write_text(_DROP_CONSTRUCTORS, encoding="utf-8")
        try:
            run_compiler([*command, file, "-T", folder / "link.ld", "-o", folder / "kernels.so"])
        except CompileError as error:
            first = next(
                (line for line in str(error).splitlines() if re.search("error|undefined", line)),
                str(error),
            )
            raise NeedsGpuError(
                f"{name} is valid CUDA, but uses something that the CPU back end lacks:\n"
                + tidy_log(re.sub(r"^source:", f"{name}:", first), compiled.source)
            ) from None

    inputs = [command, program, _DROP_CONSTRUCTORS, _HEADER.read_text(), compiled.sources]
    return build_once(inputs, make) / "kernels.so"
