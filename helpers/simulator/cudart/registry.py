"""The kernels and variables that a program registers when it starts, by their host addresses."""

import json
import re
from functools import cache, cached_property, partial
from typing import Any

from helpers.engine.graph import callee_of
from helpers.engine.program import Program
from helpers.engine.regions import RegionLabel
from helpers.engine.results import Line
from helpers.simulator.context import Context
from helpers.simulator.cudart import job
from helpers.simulator.cudart.source_names import SourceNames, kernel_name
from helpers.simulator.findings import CudaError
from helpers.simulator.limits import Resources
from helpers.simulator.memory import Allocation
from helpers.simulator.modules import Function, LoadedModule


class Registry:
    """A module's number counts the .cu files. It is loaded when it is first needed."""

    def __init__(self, context: Context, built: job.Program, names: SourceNames) -> None:
        self._context, self._built, self._names = context, built, names
        self.modules = 0
        self.kernels: dict[int, tuple[int, str]] = {}  # each with its module and its symbol
        self.variables: dict[int, tuple[int, str]] = {}
        self.managed: dict[int, tuple[int, str]] = {}  # by where the host keeps their addresses
        self.dynamic_shared: dict[int, int] = {}  # what kernels may have, even after a reset
        self.launched: set[Function] = set()
        self._loaded: dict[int, LoadedModule] = {}
        self._function_in = cache(self._find)

    def unload(self) -> None:
        """Variables will start again from their initial values."""
        self._loaded, self.launched = {}, set()

    def has_launched_caller_of(self, *names: str) -> bool:
        """Whether a kernel has been launched that may call one of these, such as malloc."""
        return any(
            callee_of(statement) in names
            for function in self.launched
            for routine in function.module.program.reached_from(function.symbol)
            for statement in routine.statements
            if statement.opcode == "call" and not statement.reads
        )

    @cached_property
    def _resources(self) -> dict[str, dict[str, int]]:
        found: dict[str, Any] = json.loads((self._built.folder / job.RESOURCES).read_bytes())
        return found

    def module(self, number: int) -> LoadedModule:
        built = self._built
        if not built.has_kernel_image:
            raise CudaError(
                "cudaErrorNoKernelImageForDevice",
                f"The program was built for {built.arch}, which this device cannot run. Leave out "
                "-arch and -gencode, or name the device's own target.",
            )
        number = 0 if built.is_relocatable else number

        def make(place: Any) -> Program:
            def describe(symbol: str, size: int) -> RegionLabel:
                is_stack = symbol in program.module.functions
                return RegionLabel("stack") if is_stack else self._names.variable(symbol, size)

            program = Program(built.ptx(number), built.files, cache(describe), self._faults, place)
            return program

        if number not in self._loaded:
            self._loaded[number] = LoadedModule(self._context, make, self._names.returns)
            self._loaded[number].find_kernel = partial(self._function_in, self._loaded[number])
        return self._loaded[number]

    def warned_of(self, pattern: str) -> list[tuple[Line, str]]:
        """The lines of nvcc's warnings that match, each with the pattern's one group."""
        built = self._built
        found = re.findall(rf"(?m)^(.+)\((\d+)\): {pattern}", built.warnings)
        return [
            (Line(path, int(number)), words)
            for name, number, words in dict.fromkeys(found)
            for seen, path in built.files.items()
            if str(seen).endswith(f"/{name.lstrip('/')}")
        ]

    def _faults(self, function: str) -> list[tuple[Line, str]]:
        return self.warned_of(r"Warning: (Cannot .*\S)")

    def _find(self, module: LoadedModule, symbol: str) -> Function:
        code = module.program.module.functions[symbol]
        needs = Resources(**self._resources[symbol], most_threads=code.most_threads)
        return Function(module, symbol, kernel_name(symbol), self._names.parameters(code), needs)

    def function(self, stub: int) -> Function:
        """From the address of the host function that launches it."""
        if stub not in self.kernels:
            name = "cudaErrorInvalidResourceHandle" if stub else "cudaErrorInvalidDeviceFunction"
            raise CudaError(name, "That is no __global__ function.")
        number, symbol = self.kernels[stub]
        found = self._function_in(self.module(number), symbol)
        found.most_dynamic_shared = self.dynamic_shared.get(stub, found.most_dynamic_shared)
        return found

    def variable(self, shadow: int) -> Allocation:
        """From the address of its stand-in on the host."""
        if shadow in self.variables:
            number, symbol = self.variables[shadow]
            if symbol in self.module(number).program.variables:
                return self.module(number).variable(symbol)
        raise CudaError(
            "cudaErrorInvalidSymbol",
            "That is no __device__ or __constant__ variable of this file. Pass the variable "
            "itself: not its address, and not its name in quotes. An `extern` one needs -rdc.",
        )
