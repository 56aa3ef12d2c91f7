"""Build a program for the simulator: its host code as a shared library, and its kernels' PTX."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from helpers.base.cache import build_once
from helpers.base.errors import CompileError, CourseError
from helpers.compiler import cubin
from helpers.compiler.job import RELOCATABLE
from helpers.compiler.messages import tidy_log
from helpers.compiler.nvcc import command_in
from helpers.compiler.source import Source, read
from helpers.compiler.toolkit import (
    binary_tool,
    cuda_include_dirs,
    host_compiler,
    nvcc_command,
    run_compiler,
)
from helpers.simulator.cudart import libraries
from helpers.simulator.cudart.job import ABSENT, LIBRARY, RESOURCES, STUBS, WARNINGS, Program
from helpers.simulator.cudart.stubs import build_stubs

# Host code is not optimised, as is nvcc's default, so each call has a frame and a line of its own.
_HOST = ["-shared", "-Xcompiler=-fPIC,-g1", "-Xlinker=-Bsymbolic"]
_WRAPPED = ("malloc", "calloc", "realloc", "free", "_Znam", "_ZdaPv", "_ZdaPvm")  # in host_blocks.c
_HOST += (f"-Xlinker=--wrap={name}" for name in _WRAPPED)
_DEVICE = ["-lineinfo", "-Xptxas=-v", "--keep"]
# nvcc links device code only if it links cudart too. The stubs come first, so none of it is taken.
_DEVICE_LINK = ["-cudart=static", "-Xnvlink=-v"]
# Options that are added once nvcc has said this. Each would slow down or change other programs.
_ASKED_FOR = {
    "--extended-lambda": "--extended-lambda",
    "--expt-relaxed-constexpr": "error: .*--expt-relaxed-constexpr",
    RELOCATABLE: "separate compilation|Unresolved extern|#20044-D",
}
_NEEDED = "needed"  # the file that lists those for which a build asked, so that it is tried once


def build(
    sources: Sequence[Source], arch: str, options: Sequence[str] = (), *, infers_rdc: bool = False
) -> Program:
    """`options` are nvcc's, each in one word. With `infers_rdc`, a program that uses another file's
    device code, or launches from a kernel, gets -rdc=true."""
    own, stubs = _own_files(sources, options), build_stubs()
    flags = [f"-arch={arch}", *_HOST, *_DEVICE, *options, f"-isystem{stubs}"]
    flags += _DEVICE_LINK if RELOCATABLE in options else ["-cudart=none"]
    if any(header == "omp.h" for source in own for _, header in source.includes):
        flags += ["-Xcompiler=-fopenmp"]
    open_to = [o for o in _ASKED_FOR if o not in options and (infers_rdc or o != RELOCATABLE)]

    def asked_for(log: str) -> list[str]:
        return [option for option in open_to if re.search(_ASKED_FOR[option], log)]

    def make(folder: Path) -> None:
        shutil.copyfile(stubs / STUBS, folder / STUBS)
        command = [*command_in(folder, sources, flags), "-L.", "-lsimulated_cudart"]
        try:
            log = run_compiler([*command, "-o", LIBRARY], cwd=folder)
            libraries.require_definitions(folder / LIBRARY, stubs / STUBS)
        except CompileError as error:
            if not (needed := asked_for(log := str(error))):
                libraries.refuse_missing_header(log, own)
                log = _tidy(log, sources[0])
                raise CompileError(f"{sources[0].name} does not compile.\n{log}") from None
        else:
            needed = asked_for(log) if len(sources) > 1 else []  # only a warning tells of `extern`
        for file in folder.iterdir():
            if file.suffix != ".ptx" and file.name not in (LIBRARY, ABSENT):
                file.unlink()
        (folder / _NEEDED).write_text(" ".join(needed))
        (folder / RESOURCES).write_text(json.dumps(_resources(log)), encoding="utf-8")
        (folder / WARNINGS).write_text(_tidy(log, sources[0]), encoding="utf-8")

    nvcc = nvcc_command()  # its date changes with its version
    inputs = [nvcc, os.stat(nvcc[0]).st_mtime, host_compiler(), stubs, flags, open_to, sources, own]
    files = {Path(source.path_for_compiler): source.path for source in own}
    texts, folder = {source.path: source.text for source in own}, build_once(inputs, make)
    if needed := (folder / _NEEDED).read_text().split():
        return build(sources, arch, [*options, *needed], infers_rdc=infers_rdc)
    name, tool = sources[0].path.name, binary_tool("addr2line")
    return Program(name, folder, stubs, tool, files, texts, arch, RELOCATABLE in options)


def _resources(log: str) -> dict[str, dict[str, int]]:
    """What each kernel takes, by the fields of `limits.Resources`."""
    fields = "registers", "shared_bytes", "local_bytes", "barriers"
    linked = cubin.linked_resources(log)
    return {
        symbol: {field: getattr(needs, field) for field in fields} | linked.get(symbol, {})
        for symbol, needs in cubin.resources(log).items()
    }


def _tidy(log: str, source: Source) -> str:
    return tidy_log(re.sub(r"(?m)^nvlink info.*\n?", "", log), source)


def _own_files(sources: Sequence[Source], options: Sequence[str]) -> list[Source]:
    """The sources and their headers, but not the toolkit's, even if -I names their folder."""
    given = [re.fullmatch(r"-(I|isystem|include)(.+)", option) for option in options]
    folders = [Path(found[2]) for found in given if found and found[1] != "include"]
    folders = [f for f in folders if f.resolve() not in map(Path.resolve, cuda_include_dirs())]
    first = []
    for found in given:
        if found and found[1] == "include":
            with suppress(CourseError):  # the compiler says what is wrong with it
                first.append(read(found[2]))
    every = (file for source in (*sources, *first) for file in source.with_headers(folders))
    return list({file.path: file for file in every}.values())
