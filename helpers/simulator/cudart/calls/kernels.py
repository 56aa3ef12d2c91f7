"""Registering, launching and asking about kernels."""

import os
from typing import Any

from helpers.engine import occupancy
from helpers.engine.results import Dim3
from helpers.simulator import limits, properties
from helpers.simulator.cudart.abi import Pointer, Record
from helpers.simulator.cudart.runtime import Runtime, also, call, context_free
from helpers.simulator.findings import CudaError, invalid
from helpers.simulator.launches import KernelLaunch
from helpers.simulator.modules import Function

# What a launch's attributes may say without changing its result.
_HINTS = (
    *("Ignore", "AccessPolicyWindow", "Priority", "MemSyncDomain", "MemSyncDomainMap"),
    *("ProgrammaticStreamSerialization", "PreferredSharedMemoryCarveout"),
)


def _symbol(rt: Runtime, module: int, name: int) -> tuple[int, str]:
    return module - 1, os.fsdecode(rt.host.string(name))


@context_free
def __cudaRegisterFatBinary(rt: Runtime, image: int) -> int:
    rt.registry.modules += 1
    return rt.registry.modules


@also("__cudaUnregisterFatBinary")
@context_free
def __cudaRegisterFatBinaryEnd(rt: Runtime, module: int) -> None:
    """A module is loaded when it is first needed, and stays."""


@context_free
def __cudaRegisterFunction(rt: Runtime, module: int, stub: int, name: int) -> None:
    rt.registry.kernels[stub] = _symbol(rt, module, name)


@context_free
def __cudaRegisterVar(
    rt: Runtime, module: int, shadow: int, _: int, name: int, is_extern: int
) -> None:
    if not is_extern:  # without -rdc, the host cannot reach a variable that is only declared
        rt.registry.variables[shadow] = _symbol(rt, module, name)


@context_free
def __cudaRegisterManagedVar(rt: Runtime, module: int, shadow: int, _: int, name: int) -> None:
    rt.registry.managed[shadow] = _symbol(rt, module, name)


@context_free
def __cudaInitModule(rt: Runtime, module: int) -> bytes:
    """Called before the host first uses a __managed__ variable, which it does through a pointer."""
    for shadow, (number, symbol) in rt.registry.managed.items():
        address = rt.registry.module(number).variable(symbol).address
        rt.api.pointer(shadow, "Q")[0] = address
        rt.registry.variables[address] = number, symbol
    return b"\1"


@context_free
def __cudaPushCallConfiguration(rt: Runtime, grid: Record, block: Record, *rest: int) -> None:
    rt.thread.configurations.append((rt.context.locate(), bytes(grid), bytes(block), *rest))


@context_free
def __cudaPopCallConfiguration(rt: Runtime, *into: Pointer) -> None:
    rt.thread.launch_line, *values = rt.thread.configurations.pop()
    for pointer, value in zip(into, values, strict=True):
        pointer[0] = value


@also("cudaGetKernel", "cudaGetFuncBySymbol")
@context_free
def __cudaGetKernel(rt: Runtime, kernel: Pointer, stub: int) -> None:
    kernel[0] = stub


def _dim3(shape: Record) -> Dim3:
    return shape.x, shape.y, shape.z


def launch_of(
    rt: Runtime,
    stub: int,
    grid: Record,
    block: Record,
    addresses: Pointer,
    shared_bytes: int,
    *,
    cooperative: bool = False,
) -> KernelLaunch:
    function = rt.registry.function(stub)
    parameters = function.module.program.module.functions[function.symbol].parameters
    values = [rt.host.read(addresses[n], p.bytes) for n, p in enumerate(parameters)]
    shapes = _dim3(grid), _dim3(block)
    launch = KernelLaunch(function, *shapes, values, shared_bytes % 2**32, cooperative)
    rt.registry.launched.add(function)
    return launch


def _launch(rt: Runtime, handle: int, *given: Any, cooperative: bool = False) -> None:
    stream = rt.stream(handle)
    try:
        launch = launch_of(rt, *given, cooperative=cooperative)
    except CudaError:
        if stream.capture:
            stream.capture.is_invalid = True
        raise
    rt.context.issue(launch, stream)


@also("__cudaLaunchKernel")
def cudaLaunchKernel(rt: Runtime, *given: Any) -> None:
    _launch(rt, given[-1], *given[:-1])


@call
def cudaLaunchCooperativeKernel(rt: Runtime, *given: Any) -> None:
    _launch(rt, given[-1], *given[:-1], cooperative=True)


@call
def cudaLaunchKernelExC(rt: Runtime, given: Pointer, stub: int, addresses: Pointer) -> None:
    config, cooperative = given[0], False
    for attribute in config.attrs.items(config.numAttrs):
        name = rt.api.name_in("cudaLaunchAttributeID", attribute.id)
        if name == "cudaLaunchAttributeCooperative":
            cooperative = bool(attribute.val.cooperative)
        elif name.removeprefix("cudaLaunchAttribute") not in _HINTS:
            raise rt.refusal(name)
    shapes = config.gridDim, config.blockDim
    shared_bytes = config.dynamicSmemBytes
    _launch(rt, config.stream, stub, *shapes, addresses, shared_bytes, cooperative=cooperative)


def _most_threads(function: Function) -> int:
    needs = function.resources
    bound = needs.most_threads or limits.MAX_THREADS
    return min(bound, limits.MAX_THREADS, occupancy.most_threads(needs.registers))


@call
def cudaFuncGetAttributes(rt: Runtime, into: Pointer, stub: int) -> None:
    function, device = rt.registry.function(stub), properties.attributes()
    variables = function.module.program.module.variables.values()
    into[0] = {
        "sharedSizeBytes": function.resources.shared_bytes,
        "constSizeBytes": sum(v.bytes for v in variables if v.space == "const"),
        "localSizeBytes": function.resources.local_bytes,
        "maxThreadsPerBlock": _most_threads(function),
        "numRegs": function.resources.registers,
        "ptxVersion": int(rt.program.arch.strip("sm_af")),
        "binaryVersion": 10 * device["ComputeCapabilityMajor"] + device["ComputeCapabilityMinor"],
        "maxDynamicSharedSizeBytes": function.most_dynamic_shared,
        "preferredShmemCarveout": rt.settings.get(("carve-out", stub), -1),
    }


@call
def cudaFuncSetAttribute(rt: Runtime, stub: int, attribute: int, value: int) -> None:
    function, name = rt.registry.function(stub), rt.enumerator("cudaFuncAttribute", attribute)
    if name == "cudaFuncAttributeMaxDynamicSharedMemorySize":
        most = properties.attributes()["MaxSharedMemoryPerBlockOptin"]
        most -= function.resources.shared_bytes
        if not 0 <= value <= most:
            raise invalid(f"{function.name} may have {most:,} bytes of dynamic shared memory.")
        rt.registry.dynamic_shared[stub] = function.most_dynamic_shared = value
    elif name == "cudaFuncAttributePreferredSharedMemoryCarveout":
        if not -1 <= value <= 100:
            raise invalid("The carve-out is a percentage, or -1 for the default.")
        rt.settings["carve-out", stub] = value
    else:
        raise rt.refusal(name)


@call
def cudaFuncSetCacheConfig(rt: Runtime, stub: int, preference: int) -> None:
    rt.registry.function(stub)
    rt.enumerator("cudaFuncCache", preference)


@call
def cudaFuncSetSharedMemConfig(rt: Runtime, stub: int, banks: int) -> None:
    rt.registry.function(stub)


@call
def cudaFuncGetName(rt: Runtime, name: Pointer, stub: int) -> None:
    name[0] = rt.text(rt.registry.function(stub).symbol)


def _blocks_per_sm(function: Function, threads: int, shared_bytes: int) -> int:
    """As on a GPU, it takes no notice of __launch_bounds__."""
    if threads <= 0:
        raise invalid("A block needs at least one thread.")
    if threads > limits.MAX_THREADS or shared_bytes > function.most_dynamic_shared:
        return 0
    return function.resources.resident_blocks(threads, shared_bytes) // occupancy.SMS


@also("cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags")
def cudaOccupancyMaxActiveBlocksPerMultiprocessor(
    rt: Runtime, blocks: Pointer, stub: int, threads: int, shared_bytes: int, flags: int = 0
) -> None:
    blocks[0] = _blocks_per_sm(rt.registry.function(stub), threads, shared_bytes)
