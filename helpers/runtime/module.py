"""A loaded source file: its kernels, with checked launches, and its symbols."""

import operator
import os
from collections.abc import Collection, Mapping, Sequence
from time import monotonic
from typing import Any

import numpy as np

from helpers.base.errors import ArgumentTypeError, ArgumentValueError, ReloadNeededError
from helpers.base.state import on_stderr, state
from helpers.compiler.build import Build, DeviceVariable, File, KernelCode, build, files_in
from helpers.compiler.source import Source
from helpers.engine.results import Dim3, TraceResult
from helpers.runtime import arguments, tracing
from helpers.runtime.carry import carry_all, carry_past_edit
from helpers.runtime.compiler_warnings import show_warnings
from helpers.runtime.device import array_library, device, has_gpu
from helpers.runtime.edits import Edits
from helpers.runtime.faults import as_argument_error
from helpers.runtime.loaded import Launcher, LoadedBuild, check_room
from helpers.simulator import builds, limits
from helpers.simulator.launches import TraceOptions

_GPU_PAUSE_S = 0.005  # between looks at the files: a launch there takes microseconds
_LOAD_AGAIN = "Run the cell with helpers.load(...) again, and those after it."


def _dim3(what: str, given: Any) -> Dim3:
    try:
        x, y, z = (*map(operator.index, given), *(1, 1)[: max(3 - len(given), 0)])
    except (TypeError, ValueError):
        raise ArgumentTypeError(
            f"The {what} is a tuple of one to three integers, such as (256,), not {given!r}."
        ) from None
    return x, y, z


def launch_shape(code: KernelCode, grid: Any, block: Any) -> tuple[Dim3, Dim3]:
    shape = _dim3("grid", grid), _dim3("block", block)
    with as_argument_error():
        limits.check_shape(code.name, builds.resources_of(code), *shape)
    return shape


class Kernel:
    """Call it as `kernel(grid, block, arguments)`. It runs its file as that is now."""

    def __init__(self, module: "Module", name: str, code: KernelCode) -> None:
        self._module, self._name = module, name
        self._bind(code)

    def _bind(self, code: KernelCode) -> None:
        module = self._module
        self._code, self._version = code, module._version
        self._noted_in: set[Source] | None = None
        self._launch: Launcher | None = None
        self._last: tuple[Any, Any, tuple[Dim3, Dim3]] | None = None
        self._converters = [
            arguments.converter(
                f"{code.name}: parameter '{p.name}' ({p.type.name})",
                p.type,
                array_library().ndarray,
            )
            for p in code.parameters
        ]

    def __repr__(self) -> str:
        parameters = ", ".join(f"{p.type.name} {p.name}" for p in self._code.parameters)
        return f"{self._code.name}({parameters})"

    @property
    def code(self) -> KernelCode:
        """What the compiler made of it."""
        self._module._follow_edits()
        if self._version != self._module._version:
            self._bind(self._module._code_of(self._name))
        return self._code

    @property
    def handle(self) -> int:
        """The driver's CUfunction, for calls such as cuFuncSetAttribute."""
        code = self.code  # which may load another build
        return int(self._module._loaded.function(code).ptr)

    def __call__(
        self,
        grid: tuple[int, ...],
        block: tuple[int, ...],
        args: Sequence[Any],
        *,
        shared_mem: int = 0,
        stream: Any = None,
        cooperative: bool = False,
    ) -> None:
        self._check_call(args, shared_mem)
        values = list(map(operator.call, self._converters, args))
        # A loop launches one shape over and over, so check it once. 4.0 == 4, hence the sums.
        last = self._last
        if not (
            last and last[0] == grid and last[1] == block and type(sum(grid, sum(block))) is int
        ):
            shape = launch_shape(self._code, grid, block)
            last = self._last = (tuple(grid), tuple(block), shape)
        if self._launch is None:
            self._launch = self._module._loaded.launcher(self._code)
        self._launch(last[2][0], last[2][1], values, shared_mem, stream, cooperative)

    def trace(
        self,
        grid: tuple[int, ...],
        block: tuple[int, ...],
        args: Sequence[Any],
        shared_mem: int = 0,
        *,
        cooperative: bool = False,
        strict: bool = False,
        limit_s: float | None = None,
    ) -> TraceResult:
        """Run the launch in the engine, with its effects, and return its counts and hazards.

        After `limit_s` seconds of processor time it raises a DeviceError.
        """
        code = self.code
        self._check_call(args, shared_mem)
        shape = tracing.LaunchShape(*launch_shape(code, grid, block), int(shared_mem), cooperative)
        function = self._module._loaded.function(code)
        check_room(code, function, *shape)
        with tracing.on_the_device(code, args) as given:
            values = list(map(operator.call, self._converters, given))
            return tracing.trace(function, code, shape, values, TraceOptions(strict, limit_s))

    def _check_call(self, args: Sequence[Any], shared_mem: int) -> None:
        module = self._module
        if monotonic() >= module._next_look:
            module._follow_edits()
        if self._version != module._version:
            self._bind(module._code_of(self._name))
        if module._lost:
            raise ReloadNeededError(
                f"An edit changed the type of {', '.join(sorted(module._lost))}, so the value that "
                f"was set is gone. {_LOAD_AGAIN}"
            )
        if not isinstance(args, tuple | list):
            raise ArgumentTypeError(f"{self!r} takes its arguments in a tuple, such as (data,).")
        if len(args) != len(self._converters):
            count = len(self._converters)
            raise ArgumentTypeError(f"{self!r} takes {count} arguments, not {len(args)}.")
        if shared_mem and (not isinstance(shared_mem, int | np.integer) or shared_mem < 0):
            raise ArgumentValueError(f"shared_mem is a number of bytes, not {shared_mem!r}.")
        if state.sources_run is not None and state.sources_run is not self._noted_in:
            self._noted_in = state.sources_run
            state.sources_run.update(self._code.build.sources)


class Symbol:
    """A __device__ or __constant__ variable, as the host sees it."""

    def __init__(self, module: "Module", variable: DeviceVariable) -> None:
        self._module, self._known, self._version = module, variable, module._version

    @property
    def _variable(self) -> DeviceVariable:
        module = self._module
        if monotonic() >= module._next_look:
            module._follow_edits()
        if self._version != module._version:
            self._known, self._version = module._build.variable(self._known.name), module._version
        return self._known

    def __repr__(self) -> str:
        v = self._variable
        return f"{v.name}: {v.type.name}, {v.bytes:,} bytes of {v.space} memory"

    @property
    def address(self) -> np.uintp:
        """What cudaGetSymbolAddress returns."""
        variable = self._variable
        self._module._lent.add(variable.name)
        return np.uintp(self._module._loaded.address(variable))

    def get(self) -> Any:
        """Copy the variable to the host, like cudaMemcpyFromSymbol."""
        variable = self._variable
        value = np.zeros((), variable.type.dtype)
        self._module._loaded.read(variable, value)
        return value if value.ndim else value[()]

    def set(self, value: Any) -> None:
        """Copy `value` to the start of the variable, like cudaMemcpyToSymbol."""
        v, kind = self._variable, array_library().ndarray
        what = f"The symbol '{v.name}' ({v.type.name})"
        self._module._loaded.write(v, arguments.symbol_value(what, v.type, value, kind))
        self._module._set.add(v.name)
        self._module._lost.discard(v.name)
        if v.type.is_pointer:
            self._module._pointed_at[v.symbol] = value
            if isinstance(value, kind):
                tracing.name_for_traces(value, v.source_name)


class Module:
    """A source file on the device, with its own copy of each variable."""

    def __init__(self, compiled: Build, fixed: Collection[Source] | None = None) -> None:
        """It follows edits to its files, but for those in `fixed`, which by default is all."""
        self._build, self._loaded = compiled, LoadedBuild(compiled)
        self._edits = Edits(compiled.sources if fixed is None else fixed)
        self._version, self._next_look = 0, 0.0  # how many edits it has followed, and when to look
        self._kernels: dict[str, Kernel] = {}
        self._pointed_at: dict[str, Any] = {}
        self._set: set[str] = set()  # the variables that the host has set
        self._lost: set[str] = set()  # those of them whose value did not survive an edit
        self._lent: set[str] = set()  # the variables whose address has been taken

    @property
    def build(self) -> Build:
        self._follow_edits()
        return self._build

    def __repr__(self) -> str:
        lines = [self.build.source.name]
        lines += [f"  kernel  {Kernel(self, code.name, code)!r}" for code in self._build.kernels]
        lines += [f"  symbol  {Symbol(self, variable)!r}" for variable in self.build.variables]
        return "\n".join(lines)

    def get_function(self, name: str) -> Kernel:
        """A kernel by its name in the source, such as `blur` or `image::blur<3>`."""
        if name not in self._kernels:
            self._follow_edits()
            self._kernels[name] = Kernel(self, name, self._code_of(name))
        return self._kernels[name]

    def symbol(self, name: str) -> Symbol:
        if monotonic() >= self._next_look:
            self._follow_edits()
        return Symbol(self, self._build.variable(name))

    def dtype(self, name: str) -> np.dtype[Any]:
        """The NumPy dtype of a C++ type, with the compiler's offsets and size."""
        return self.build.dtype(name)

    def _code_of(self, name: str) -> KernelCode:
        """A new template instance needs another build, in which variables keep their values."""
        code = self._build.kernel(name)
        if code.build is not self._build:
            show_warnings(code.build, but_for=self._build)
            larger = LoadedBuild(code.build, self._loaded)
            carry_all(self._loaded, larger)
            self._build, self._loaded = code.build, larger
            for kernel in self._kernels.values():
                kernel._launch = None
        return code

    def _follow_edits(self) -> None:
        """If this fails, the next launch tries again: the old code never runs instead."""
        self._next_look = 0.0
        if edited := self._edits.edited(self._build):
            self._reload(", ".join(edited))
        self._next_look = monotonic() + _GPU_PAUSE_S * has_gpu()

    def _reload(self, edited: str) -> None:
        if self._lent:
            raise ReloadNeededError(
                f"{edited} has changed. Compiling it again would move "
                f"{', '.join(sorted(self._lent))}, whose address has been taken. {_LOAD_AGAIN}"
            )
        compiled = self._edits.rebuild(self._build)
        new = LoadedBuild(compiled, self._loaded)
        afresh = carry_past_edit(self._loaded, new, self._set)
        self._build, self._loaded, self._version = compiled, new, self._version + 1
        self._set &= {variable.name for variable in compiled.variables}
        self._lost = self._set & {*self._lost, *afresh}
        on_stderr(
            f"Picked up your edit to {edited}."
            + f" These variables start afresh: {', '.join(afresh)}." * bool(afresh)
        )
        show_warnings(compiled)


def load(
    name: File | Sequence[File],
    *,
    defines: Mapping[str, object] | None = None,
    include_dirs: Sequence[str | os.PathLike[str]] = (),
    options: Sequence[str] = (),
) -> Module:
    """Compile a file under kernels/, or at any path, and load it. A list of files is linked.

    Each call reads the file again and gives a new module, whose variables start afresh.
    """
    files = files_in(name)
    compiled = build(
        files, device().arch, defines=defines, include_dirs=include_dirs, options=options
    )
    show_warnings(compiled)
    return Module(compiled, fixed=[file for file in files if isinstance(file, Source)])
