"""What is worth saying of a program, and that no call of it shows."""

import re
from collections.abc import Iterator

from helpers.simulator.cudart.runtime import Runtime
from helpers.simulator.findings import Finding

_MOST_NAMED = 4
_HOST_USES_VARIABLE = r'warning #2009[12]-D: (a __\w+ variable "[^"]+" cannot be directly \w+)'
_CLOCKS = re.compile(r"(?:gettimeofday|clock_gettime|::now|omp_get_wtime|\bclock(?:64)?)\s*\(")


def from_warnings(rt: Runtime) -> Iterator[Finding]:
    """The host's stand-in for a device variable is plain memory, so only nvcc sees it used."""
    for line, use in rt.registry.warned_of(_HOST_USES_VARIABLE):
        advice = "Use cudaMemcpyFromSymbol or cudaMemcpyToSymbol."
        message = f"{line}: {use} by the host, which sees only a stand-in for it. {advice}"
        yield Finding("wrong-space", message, line)


def at_exit(rt: Runtime) -> Iterator[str]:
    if rt.context.printed:
        yield (
            "A kernel's printf never appeared, since the program ended without waiting for it. "
            "Call cudaDeviceSynchronize first."
        )
    if any(map(_CLOCKS.search, rt.program.texts.values())):
        yield "A time that the program reads from a clock is this CPU's, and no GPU's."
    if left := rt.unfreed():
        more = f"; and {len(left) - _MOST_NAMED:,} more" * (len(left) > _MOST_NAMED)
        yield f"Never freed: {'; '.join(map(repr, left[:_MOST_NAMED]))}{more}."
